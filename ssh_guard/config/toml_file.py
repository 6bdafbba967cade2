"""A TOML file that a user writes: their rules, or their policy.

Importing tomllib would double the cost of a call, so what a file compiles to is remembered under its digest.
"""

from __future__ import annotations

import os

from ssh_guard.compiled import recall, remember
from ssh_guard.config import paths
from ssh_guard.config.digest import digest
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.text_file import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Compiled = TypeVar("Compiled")

_PASTED = {
    ("\u00a0",): "a no-break space",
    ("\u2018", "\u2019", "\u201c", "\u201d"): "a typographic quote",
    ("```",): "a Markdown fence",
}


def load(path: str, compile_table: Callable[[dict[str, Any]], Compiled], revision: str) -> Compiled | None:
    """None if there is no such file. `compile_table` raises ValueError for a fault; `revision` changes when it does."""
    if not os.path.lexists(path):
        return None
    text = read_text(path)
    memo_path = os.path.join(paths.state_directory(), "compiled", digest(path))
    stamp = digest(revision, text)
    compiled: Compiled | None = recall(memo_path, stamp)
    if compiled is not None:
        return compiled

    import tomllib

    try:
        compiled = compile_table(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        pasted = [name for marks, name in _PASTED.items() if any(mark in text for mark in marks)]
        raise ConfigError(
            f"{path}: {error}", f"It holds {pasted[0]}, as pasted text often does." if pasted else ""
        ) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from None
    remember(memo_path, stamp, compiled)
    return compiled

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

_CHARACTERS_TO_SEARCH = 256 * 1024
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
        raise ConfigError(f"{path}: {error}", likely_cause(text, error)) from None
    except (ValueError, RecursionError) as error:
        line = _line_of(str(error), text, compile_table)
        raise ConfigError(f"{path}, line {line}: {error}" if line else f"{path}: {error}") from None
    remember(memo_path, stamp, compiled)
    return compiled


def likely_cause(text: str, error: Exception) -> str:
    """What a person did to a file that is not TOML, where that can be told."""
    for marks, name in _PASTED.items():
        if any(mark in text for mark in marks):
            return f"It holds {name}, as pasted text often does."
    if "\r" in text.replace("\r\n", ""):
        return "A line ends in a bare carriage return."
    return "Text stands in quotes; true and false are in lower case." if "Invalid value" in str(error) else ""


def _line_of(fault: str, text: str, compile_table: Callable[[dict[str, Any]], object]) -> int | None:
    """tomllib keeps no positions, so drop lines from the end until the fault goes with them."""
    import tomllib

    end, allowance = len(text), _CHARACTERS_TO_SEARCH
    while end and (allowance := allowance - end) > 0:
        end = text.rfind("\n", 0, end - 1) + 1
        try:
            compile_table(tomllib.loads(text[:end]))
        except (ValueError, RecursionError) as error:
            if isinstance(error, tomllib.TOMLDecodeError) or str(error) == fault:
                continue
        return text.count("\n", 0, end) + 1
    return None

"""Tables that are slow to build, kept beside the package's bytecode.

They live in `__pycache__` because they deserve the same trust as the code, and no environment variable may move them.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    Table = TypeVar("Table")

DIRECTORY = os.path.join(os.path.dirname(__file__), "__pycache__")


def load(name: str, sources: Iterable[str], build: Callable[[], Table]) -> Table:
    """The stored result of `build`, made anew if it is missing, damaged, or a source file has changed."""
    stamp = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, sources)]
    path = os.path.join(DIRECTORY, f"{name}.{sys.implementation.cache_tag}.marshal")
    table: Table
    try:
        with open(path, "rb") as file:
            stored_stamp, table = marshal.loads(file.read())
        if stored_stamp == stamp:
            return table
    except (OSError, EOFError, ValueError, TypeError):
        pass
    table = build()
    _store(path, marshal.dumps((stamp, table)))  # type: ignore[arg-type]
    return table


def _store(path: str, data: bytes) -> None:
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        os.makedirs(DIRECTORY, exist_ok=True)
        with open(draft, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    except OSError:
        pass  # A read-only installation is slower, but still right.

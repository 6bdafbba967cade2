"""Tables that are slow to build, kept beside the package's bytecode.

They live in `__pycache__` because they deserve the same trust as the code. Only where the user cannot write there, as
in an installation for all users, do they go to the user's state directory.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    Table = TypeVar("Table")

DIRECTORY = os.path.join(os.path.dirname(__file__), "__pycache__")


def load(name: str, sources: Iterable[str], build: Callable[[], Table]) -> Table:
    """The stored result of `build`, made anew if it is missing, damaged, or a source file has changed."""
    stamp = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, sources)]
    table: Table
    for path in _places(name):
        try:
            with open(path, "rb") as file:
                stored_stamp, table = marshal.loads(file.read())
            if stored_stamp == stamp:
                return table
        except (OSError, EOFError, ValueError, TypeError):
            pass
    table = build()
    _store(list(_places(name))[-1], marshal.dumps((stamp, table)))  # type: ignore[arg-type]
    return table


def _places(name: str) -> Iterator[str]:
    file_name = f"{name}.{sys.implementation.cache_tag}.marshal"
    yield os.path.join(DIRECTORY, file_name)
    if not os.access(DIRECTORY if os.path.isdir(DIRECTORY) else os.path.dirname(DIRECTORY), os.W_OK):
        from ssh_guard.xdg import state_directory

        yield os.path.join(state_directory(), file_name)


def _store(path: str, data: bytes) -> None:
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        os.makedirs(os.path.dirname(path), 0o755 if path.startswith(DIRECTORY) else 0o700, exist_ok=True)
        with open(draft, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    except OSError:
        pass  # With nowhere to write, a call is slower, but still right.

"""One change at a time to what several processes share."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from ssh_guard.atomic import make_directory


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Wait for the lock on a private file, which is made if it is missing."""
    make_directory(os.path.dirname(path))
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file

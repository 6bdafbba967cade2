"""Replace a file in one step, so that a kill or a full disk leaves the old content or the new, never a part."""

from __future__ import annotations

import os


def write_file(path: str | os.PathLike[str], data: bytes, mode: int = 0o600) -> None:
    """Write through a symbolic link, as dotfile managers expect. A missing directory is as private as the file."""
    target = os.path.realpath(path)
    directory, name = os.path.split(target)
    make_directory(directory, 0o777 if mode & 0o077 else 0o700)
    draft = os.path.join(directory, f".{name}.{os.urandom(4).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, target)
    except BaseException:
        os.unlink(draft)
        raise


def make_directory(path: str, mode: int = 0o700) -> None:
    """As `os.makedirs`, which gives `mode` to the last directory only."""
    parent = os.path.dirname(path)
    if parent and not os.path.isdir(parent):
        make_directory(parent, mode)
    os.makedirs(path, mode, exist_ok=True)

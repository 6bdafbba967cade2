"""Add or remove one key's line. Every other byte of the file stays, and it is replaced in one step."""

from __future__ import annotations

import os
import stat
import time
from pathlib import Path

from ssh_guard.atomic import write_file


def set_line(path: Path, public_key: str, line: str | None) -> Path | None:
    """`public_key` is the key's type and data. Returns the backup, if the file was there and has changed."""
    old = path.read_bytes() if path.exists() else b""
    lines = [each + b"\n" for each in old.split(b"\n")]
    lines[-1] = lines[-1][:-1]
    new = b"".join(each for each in lines if not _is_ours(each, public_key))
    if line:
        new += b"\n" * (not new.endswith(b"\n") and bool(new)) + os.fsencode(line) + b"\n"
    if new == old:
        return None
    if not path.exists():
        write_file(path, new)
        return None
    status = path.stat()
    # A replacement would be ours: sshd could then stop reading it, and the account could start writing it.
    if status.st_uid != os.getuid() or not os.access(path.resolve().parent, os.W_OK):
        raise OSError(f"{path} is not this account's to change")
    backup = path.with_name(f"{path.name}.ssh-guard-{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}")
    write_file(backup, old)
    if path.read_bytes() != old:
        raise OSError(f"{path} was changed meanwhile")
    write_file(path, new, stat.S_IMODE(status.st_mode))
    return backup


def _is_ours(line: bytes, public_key: str) -> bool:
    return line.startswith(b"restrict,command=") and f" {public_key} ".encode() in line

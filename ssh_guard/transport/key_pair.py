"""Makes a key to sign in with."""

import os
from pathlib import Path

from ssh_guard.transport.deadline import Deadline
from ssh_guard.transport.errors import TransportError, last_words
from ssh_guard.transport.process import complete


def generate(path: str, comment: str) -> str:
    """Write an Ed25519 key with no passphrase, and return its line for authorized_keys. Nothing is overwritten."""
    if os.path.lexists(path) or os.path.lexists(f"{path}.pub"):
        raise TransportError("config", f"there is already a key at {path}", "Use it with --key, or name another path.")
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", comment, "-f", path]
    try:
        status, output = complete(command, Deadline(30), "making a key")
        if status != 0:
            raise TransportError("config", f"cannot make a key at {path}: {last_words(output)}")
        return Path(f"{path}.pub").read_text(encoding="utf-8").strip()
    except BaseException:
        discard(path)
        raise


def discard(path: str) -> None:
    for half in (path, f"{path}.pub"):
        Path(half).unlink(missing_ok=True)


def is_locked(path: str) -> bool:
    """Whether the key has a passphrase."""
    return b"passphrase" in complete(["ssh-keygen", "-y", "-P", "", "-f", path], Deadline(30), "reading a key")[1]

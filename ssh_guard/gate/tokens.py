"""Carries a Yes from a client's own prompt to the call that it was for.

The hook never learns the answer. It puts a token in the call that the client runs after a Yes, and keeps only a digest
of the token and the plan. Each session has one token at most, which its next tool call voids: by then the answer is in.
"""

from __future__ import annotations

import os
import time

from ssh_guard.config import paths
from ssh_guard.config.digest import digest

LIFE_SECONDS = 15 * 60


def issue(session: str, plan_hash: str) -> str:
    from ssh_guard.atomic import write_file

    token = f"{digest(session)}.{os.urandom(16).hex()}"
    write_file(_path(digest(session)), _record(token, plan_hash))
    for entry in os.scandir(os.path.dirname(_path(""))):
        if _has_expired(entry.path):
            _remove(entry.path)
    return token


def void(session: str) -> None:
    _remove(_path(digest(session)))


def redeem(token: str, plan_hash: str) -> bool:
    """True once for the plan that the token was issued for. A token that is offered for another plan is lost."""
    name = token.partition(".")[0]
    if not name.isalnum():
        return False
    taken = _path(f"{name}.{os.urandom(4).hex()}")
    try:
        os.rename(_path(name), taken)  # Of two calls that race, one fails here.
        with open(taken, "rb") as file:
            return file.read() == _record(token, plan_hash) and not _has_expired(taken)
    except OSError:
        return False
    finally:
        _remove(taken)


def _record(token: str, plan_hash: str) -> bytes:
    return f'format = 1\ndigest = "{digest(token, plan_hash)}"\n'.encode()


def _path(name: str) -> str:
    return os.path.join(paths.state_directory(), "prompts", name)


def _has_expired(path: str) -> bool:
    try:
        return not -60 < time.time() - os.stat(path).st_mtime < LIFE_SECONDS
    except OSError:
        return True


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass

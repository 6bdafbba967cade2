"""When a client last called the hook in a project: the time of an empty file, which costs one system call to set."""

from __future__ import annotations

import os

from ssh_guard.config import paths
from ssh_guard.config.digest import digest


def record(client: str, project: str) -> None:
    try:
        try:
            os.utime(_path(client, project))
        except FileNotFoundError:
            from ssh_guard.atomic import write_file

            write_file(_path(client, project), b"")
    except OSError:
        pass  # The decision matters more than the note of it.


def last(client: str, project: str) -> float | None:
    try:
        return os.stat(_path(client, project)).st_mtime
    except OSError:
        return None


def _path(client: str, project: str) -> str:
    return os.path.join(paths.state_directory(), "hook-calls", digest(client, os.path.realpath(project)))

"""What git says of local files. Its rules for ignoring them have too many sources to repeat here."""

from __future__ import annotations

import os


def ask(directory: str, *arguments: str) -> str | None:
    """The output of a git command that only reads; None if it fails, as it does outside a repository."""
    import subprocess

    # A repository's own configuration can name a program as its file monitor.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=directory, env=os.environ | {"LC_ALL": "C"}, stdin=subprocess.DEVNULL, capture_output=True
        )
    except (OSError, ValueError):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def ignores(path: str) -> bool:
    """Whether a pattern covers the file, even if it is tracked."""
    directory, name = os.path.split(path)
    return ask(directory, "check-ignore", "--no-index", "--", name) is not None


def tracks(path: str) -> bool:
    directory, name = os.path.split(path)
    return bool(ask(directory, "--literal-pathspecs", "ls-files", "--", name))

"""The user's base directories."""

import os


def user_directory(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    # The XDG specification has a relative value ignored: it would put the user's files inside any project.
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "ssh-guard")


def state_directory() -> str:
    """What the guard writes: trust, pinned host keys and its other records."""
    return user_directory("XDG_STATE_HOME", "~/.local/state")

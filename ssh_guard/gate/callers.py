"""Who is calling: a person at a terminal, or anything else."""

from __future__ import annotations

import os

from ssh_guard.agent_commands import CLIENT_MARKERS


def is_person() -> bool:
    # An empty marker counts too: `CLAUDECODE= command` does not make a person.
    if any(marker in os.environ for marker in CLIENT_MARKERS):
        return False
    try:
        os.close(os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY))
    except OSError:
        return False
    return True


def is_attended() -> bool:
    """Whether this is Claude Code with a person in front of it, so that the hook can ask them."""
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1" and client() == "claude-code"


def client() -> str:
    """A client's name, "person" or "unknown". One client started by another has both markers, and is unknown."""
    names = {name for marker, name in CLIENT_MARKERS.items() if marker in os.environ} - {"unknown"}
    if len(names) == 1:
        return names.pop()
    return "person" if is_person() else "unknown"

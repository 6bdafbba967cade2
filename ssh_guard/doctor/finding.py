"""What a check has to say."""

import shlex
from dataclasses import dataclass
from pathlib import Path

OK, WARNING, PROBLEM = "ok", "warning", "problem"


@dataclass(frozen=True)
class Finding:
    """A problem is a fault in force now. A warning is a weakness, or something that files cannot settle."""

    check: str
    status: str
    message: str
    hint: str | None = None


def ok(check: str, message: str) -> Finding:
    return Finding(check, OK, message)


def warning(check: str, message: str, hint: str) -> Finding:
    return Finding(check, WARNING, message, hint)


def problem(check: str, message: str, hint: str) -> Finding:
    return Finding(check, PROBLEM, message, hint)


def reinstall(project: Path | None, client: str | None = None) -> str:
    """A `project` of None is the user's scope."""
    words = [str(project or "--user"), *(["--client", client] if client else []), "--register"]
    return f"Run: ssh-guard install {shlex.join(words)}"

"""The local programs and scripts that a person's policy lets run, whatever they do with SSH."""

from __future__ import annotations

import os

from ssh_guard.config import paths
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.policy import Policy


def exempt_in(cwd: str) -> set[str]:
    """Names of programs, and real paths of scripts. A broken policy exempts nothing; the gate reports its fault."""
    project = paths.find_project(cwd) or paths.find_project(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    try:
        return Policy(project).exempt - {"ssh-guard", "connect.sh"}
    except ConfigError:
        return set()

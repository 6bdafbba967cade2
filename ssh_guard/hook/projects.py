"""The project whose policy holds for the agent, wherever its shell has moved to."""

from __future__ import annotations

import os

from ssh_guard.config import paths
from ssh_guard.hook.block import Block


def agents_project(cwd: str) -> str | None:
    return paths.find_project(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)


def check_stays_inside(directory: str) -> None:
    """The guard takes its project from `directory`, so a call from elsewhere would leave the agent's limits behind."""
    home = agents_project(directory)
    if home is None or os.path.realpath(paths.find_project(directory) or "/") == os.path.realpath(home):
        return
    from ssh_guard.config.errors import ConfigError
    from ssh_guard.config.policy import Policy

    try:
        if not any(file.projects or not file.is_users for file in Policy(home).files):
            return
    except ConfigError:
        pass
    raise Block(
        "this calls the guard outside the project, where the project's policy would not hold",
        "Call ./ssh/connect.sh or `ssh-guard` from the project's root.",
    )

"""Claude Code's PreToolUse payload."""

from __future__ import annotations

from ssh_guard.hook.decide import judge_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ssh_guard.hook.block import Block

_LANGUAGES = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}


def judge(payload: dict[str, Any]) -> Block | None:
    """Raises if the payload has another shape."""
    tool = payload["tool_name"]
    if tool not in _LANGUAGES:
        return None
    command = payload["tool_input"].get("command")
    if command is None and tool == "Monitor":  # It can also watch a WebSocket.
        return None
    if not isinstance(command, str):
        raise TypeError("the command is not text")
    return judge_command(command, payload.get("cwd") or ".", _LANGUAGES[tool])

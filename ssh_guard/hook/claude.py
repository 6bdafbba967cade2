"""Claude Code's PreToolUse payload."""

from __future__ import annotations

import os

from ssh_guard.config import hook_calls
from ssh_guard.hook.decide import judge_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ssh_guard.hook.block import Block

_LANGUAGES = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}
# Each tool that changes a file, with the key that names it. Glob is not here: it shows only names.
_EDITORS = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}


def judge(payload: dict[str, Any]) -> Block | None:
    """Raises if the payload has another shape."""
    tool = payload["tool_name"]
    if "session_id" in payload:  # The installer's and the doctor's calls have none.
        hook_calls.record("claude-code", os.environ.get("CLAUDE_PROJECT_DIR") or payload.get("cwd") or ".")
    if tool not in _LANGUAGES:
        return _judge_file_tool(tool, payload["tool_input"], payload.get("cwd") or ".")
    command = payload["tool_input"].get("command")
    if command is None and tool == "Monitor":  # It can also watch a WebSocket.
        return None
    if not isinstance(command, str):
        raise TypeError("the command is not text")
    return judge_command(command, payload.get("cwd") or ".", _LANGUAGES[tool])


def _judge_file_tool(tool: str, given: dict[str, Any], cwd: str) -> Block | None:
    from ssh_guard.hook.local import tools

    if tool == "Read":
        return tools.judge_read(given.get("file_path", ""), cwd)
    if tool in _EDITORS:
        return tools.judge_write(given.get(_EDITORS[tool], ""), cwd)
    if tool == "Grep" and given.get("output_mode") == "content":  # The other modes show names or counts.
        return tools.judge_search(given.get("path") or ".", cwd, _ripgrep_flags(given))
    return None


def _ripgrep_flags(given: dict[str, Any]) -> list[tuple[str, str]]:
    names = {"pattern": "-e", "type": "-t", "multiline": "-U", "context": "-C"}
    flags = [(names.get(key, key), str(value)) for key, value in given.items() if value or key == "pattern"]
    globs = [glob for word in given.get("glob", "").split() for glob in ([word] if "{" in word else word.split(","))]
    return [*flags, ("--hidden", ""), *(("-g", glob) for glob in globs)]

"""Each client's payloads, and its registered command, without the client."""

import json
import os
from pathlib import Path

from ssh_guard.install.clients import CLIENTS
from tests.support.installed import run

# The shell, read and write tools, and the key of a file's path.
TOOLS = {
    "claude-code": ("Bash", "Read", "Write", "file_path"),
    "codex": ("Bash", None, None, None),
    "gemini": ("run_shell_command", "read_file", "write_file", "file_path"),
    "copilot": ("bash", "view", "create", "path"),
    "cursor": ("Shell", "Read", "Write", "file_path"),
    "opencode": ("bash", "read", "write", "filePath"),
    "pi": ("bash", "read", "write", "path"),
}


def tool_call(name, project, tool, given):
    if name == "copilot":
        return {"sessionId": "1", "timestamp": 1, "cwd": str(project), "toolName": tool, "toolArgs": given}
    call = {"session_id": "1", "cwd": str(project), "tool_name": tool, "tool_input": given}
    return call | ({"cwd": "", "workspace_roots": [str(project)], "cursor_version": "3"} if name == "cursor" else {})


def shell_call(name, project, command):
    return tool_call(name, project, TOOLS[name][0], {"command": command})


def write_call(name, project, path):
    if name == "codex":
        return tool_call(name, project, "apply_patch", {"command": patch_of(f"Add File: {path}")})
    return tool_call(name, project, TOOLS[name][2], {TOOLS[name][3]: str(path)})


def patch_of(*headers):
    return "\n".join(f"*** {header}" for header in ("Begin Patch", *headers, "End Patch"))


def ask(name, project, payload, shell="/bin/sh", for_user=False, **variables):
    environment = os.environ | variables | ({"CLAUDE_PROJECT_DIR": str(project)} if name == "claude-code" else {})
    command = [shell, "-c", CLIENTS[name].hook_command(for_user=for_user)]
    return run(command, input=json.dumps(payload), env=environment, cwd=project)


def contents(directory):
    """Each file's bytes, but not the backups'."""
    files = [path for path in Path(directory).rglob("*") if path.is_file() and ".bak" not in path.name]
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}

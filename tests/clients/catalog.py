"""The real clients. Each class says how to fetch one, point it at the mock model, and name its shell tools."""

import fcntl
import json
import shutil
import subprocess
from pathlib import Path

from tests.clients.model import AnthropicMessages
from tests.support.installed import REPOSITORY
from tests.support.needs import need


class ClaudeCode:
    package = "@anthropic-ai/claude-code@2.1.358"
    program = "claude"
    api = AnthropicMessages()
    hook_path = ".claude/hooks/ssh-guard.sh"
    settings_path = ".claude/settings.json"

    def shell(self, command):
        return "Bash", {"command": command, "description": "scripted call"}

    def background(self, command):
        return "Monitor", {"command": command, "description": "scripted call", "timeout_ms": 20000}

    def prepare(self, home, project, url, unattended):
        """Return the arguments and the environment. Unless `unattended`, a call that needs a prompt is refused."""
        trust = {"projects": {str(project): {"hasTrustDialogAccepted": True}}}
        (home / ".claude.json").write_text(json.dumps(trust))
        switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
        environment = dict.fromkeys([*switches, "DISABLE_ERROR_REPORTING"], "1")
        environment |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}
        mode = "bypassPermissions" if unattended else "default"
        return [
            "-p",
            "Go.",
            "--permission-mode",
            mode,
            "--allowedTools",
            "Grep",
        ], environment  # Not offered by default.


CLIENTS = {"claude-code": ClaudeCode()}


def fetch(client):
    """The path of our own copy of the client, from npm."""
    directory = Path(REPOSITORY, ".cache/clients", client.package.replace("/", "+"))
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "complete").exists():
            need(shutil.which("npm"), "npm")
            options = ["--prefix", directory, "--no-audit", "--no-fund", "--no-package-lock"]
            subprocess.run(["npm", "install", *options, client.package], check=True, stdin=subprocess.DEVNULL)
            (directory / "complete").touch()
    return directory / "node_modules/.bin" / client.program

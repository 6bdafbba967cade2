"""Runs inside the isolation: Claude Code with the MCP server, headless or with a person played through tmux."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ssh_guard.config import paths
from tests.clients.attended import Screen, skip_first_start
from tests.clients.catalog import ClaudeCode
from tests.clients.model import AnthropicMessages, mock_model
from tests.support.mcp import SERVER
from tests.support.sshd import Sshd

QUESTION = "Decline"


class NarrowScreen(Screen):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        subprocess.run([*self._tmux, "resize-window", "-x", "80", "-y", "40"], check=True)


def converse(program, project, calls, keys):
    """`keys` has what the person presses at each dialog, by a text that only it shows; None for a headless run."""
    home, dialogs = Path.home(), []
    with Sshd(tempfile.mkdtemp()) as sshd, mock_model(AnthropicMessages(), calls) as (url, results):
        sshd.trust(home)
        host_file = Path(paths.user_hosts_directory(), "web.env")
        host_file.parent.mkdir(parents=True)
        host_file.write_text(sshd.host_file(SSH_ACCESS="approve", SSH_REMOTE_PATH=project))
        environment = os.environ | ClaudeCode().prepare(home, project, url, True)[1] | {"LANG": "C.UTF-8"}
        servers = {"mcpServers": {"ssh-guard": {"command": SERVER[0], "args": SERVER[1:], "alwaysLoad": True}}}
        command = [program, "--mcp-config", json.dumps(servers), "--permission-mode", "bypassPermissions"]
        if keys is None:
            options = {"cwd": project, "stdin": subprocess.DEVNULL, "stdout": sys.stderr, "timeout": 120}
            subprocess.run([*command, "-p", "Go."], env=environment, check=True, **options)
        else:
            skip_first_start(home)
            screen = NarrowScreen([*command, "Go."], environment, project)
            try:
                for shown, presses in keys.items():
                    dialogs.append(screen.wait_until(lambda text, shown=shown: QUESTION in text and shown in text))
                    told = len(results)
                    for key in presses:
                        screen.press(key)
                    screen.wait_until(lambda _, told=told: len(results) > told)
                screen.wait_until(lambda _: len(results) == len(calls))
            finally:
                screen.close()
    return {"told": list(results.values()), "dialogs": dialogs}


if __name__ == "__main__":
    print(json.dumps(converse(**json.load(sys.stdin))))

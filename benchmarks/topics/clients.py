"""The hook in each client: its registered command, under the shell that the client uses."""

import json

from benchmarks.timing import Command, compare
from ssh_guard.install.clients import CLIENTS
from tests.support.clients import shell_call, write_call

SHELLS = {"codex": "bash", "copilot": "bash", "cursor": "bash", "gemini": "bash"}


def measure(project, sshd):
    commands = []
    for name, client in CLIENTS.items():
        hook = [SHELLS.get(name, "/bin/sh"), "-c", client.hook_command()]
        calls = {
            "a command": shell_call(name, project, "git status --short"),
            "an edit": write_call(name, project, "a"),
        }
        commands += [Command(f"{name}, {what}", hook, json.dumps(call), 0) for what, call in calls.items()]
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project)})
    commands.append(Command("the note", ["/bin/sh", "-c", CLIENTS["claude-code"].hook_command()], start, 0))
    compare("The hook in each client", commands, rounds=100)

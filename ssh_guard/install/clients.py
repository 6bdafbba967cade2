"""The agent clients: where each keeps its settings, and what we add to them."""

import json
from dataclasses import dataclass
from typing import Any

from ssh_guard.install.files import shipped

HOOK_SCRIPT = "hooks/ssh-guard.sh"


@dataclass(frozen=True)
class Client:
    title: str
    template: str
    settings_path: str
    hook_path: str
    # Shell text for the project's directory, since the hook's working directory follows the agent's.
    project_directory: str

    def settings(self) -> dict[str, Any]:
        template = shipped(self.template).decode()
        settings: dict[str, Any] = json.loads(template.replace('"@COMMAND@"', json.dumps(self.hook_command())))
        return settings

    def hook_command(self) -> str:
        """Run the launcher; if that gives no verdict, judge the payload by the launcher's own last resort.

        Clients run the call when a hook crashes. The launcher is sourced, which saves starting a second shell.
        A syntax error in it (a merge conflict, CRLF) also gives status 2, so `sh -n` tells that from a block.
        """
        last_resort = shipped(HOOK_SCRIPT).decode().splitlines()[-1]
        return (
            f'p=$(cat)||exit 2;h="{self.project_directory}/{self.hook_path}";printf %s "$p"|([ -r "$h" ]&&. "$h");'
            f'case $? in 0)exit 0;;2)/bin/sh -n "$h"&&exit 2;;esac;printf %s "$p"|{last_resort}'
        )


CLAUDE_CODE = Client(
    title="Claude Code",
    template="hooks/claude-code.json",
    settings_path=".claude/settings.json",
    hook_path=".claude/hooks/ssh-guard.sh",
    project_directory="${CLAUDE_PROJECT_DIR:-.}",
)

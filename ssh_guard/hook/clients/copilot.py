"""GitHub Copilot CLI, in its own dialect and in the one that it uses for Claude Code's settings."""

from __future__ import annotations

import os

from ssh_guard import fastjson
from ssh_guard.hook.clients.adapter import BLOCK, PASS, Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Client(Adapter):
    name = "copilot"
    shells = ("bash", "Bash")
    powershells = ("powershell",)
    readers = ("view", "Read")
    editors = ("create", "edit", "apply_patch", "str_replace_editor", "Edit", "Write")
    searchers = ("grep", "rg", "Grep")

    def is_start(self) -> bool:
        return super().is_start() or ("source" in self.payload and "toolName" not in self.payload)

    def call(self) -> tuple[str, dict[str, Any]]:
        given: Any
        tool, given = super().call() if self._speaks_claude() else (self.payload["toolName"], self.payload["toolArgs"])
        if isinstance(given, str):  # A patch, or the arguments as JSON.
            given = fastjson.loads(given) if given.startswith("{") else {"patch": given}
        return "view" if tool == "str_replace_editor" and given.get("command") == "view" else tool, given

    def refusal(self, message: str) -> tuple[int, Mapping[str, object] | None]:
        """The model is told only the reason in the JSON; in Claude's dialect, only if the status is 0."""
        denial = {"permissionDecision": "deny", "permissionDecisionReason": message}
        if self._speaks_claude():
            return PASS, {**denial, "hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
        return BLOCK, denial

    def note_reply(self, note: str) -> Mapping[str, object] | None:
        own_entry = os.path.join(self.start_directory(), ".github/hooks/ssh-guard.json")
        return None if self._speaks_claude() and os.path.exists(own_entry) else {"additionalContext": note}

    def _speaks_claude(self) -> bool:
        return isinstance(self.payload, dict) and "hook_event_name" in self.payload

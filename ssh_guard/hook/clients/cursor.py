"""Cursor, from its documentation: it has not been run."""

from __future__ import annotations

import os

from ssh_guard.hook.clients.adapter import BLOCK, Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Client(Adapter):
    name = "cursor"
    shells = ("Shell",)
    readers = ("Read",)
    editors = ("Write", "Delete")
    searchers = ("Grep",)
    directory_key = "cwd"
    # With `failClosed`, silence may count as a failure, and "allow" would skip the user's own prompt.
    passing_reply: Mapping[str, object] = {}

    def cwd(self) -> str:
        return self.payload.get("cwd") or self.start_directory()

    def start_directory(self) -> str:
        return os.environ.get("CURSOR_PROJECT_DIR") or next(iter(self.payload.get("workspace_roots", ())), ".")

    def call(self) -> tuple[str, dict[str, Any]]:
        return ("Shell", self.payload) if "command" in self.payload else super().call()

    def search_flags(self, given: dict[str, Any]) -> list[tuple[str, str]] | None:
        return super().search_flags({"output_mode": "content"} | given)

    def refusal(self, message: str) -> tuple[int, Mapping[str, object] | None]:
        return BLOCK, {"permission": "deny", "user_message": message, "agent_message": message}

    def note_reply(self, note: str) -> Mapping[str, object] | None:
        return {"additional_context": note}

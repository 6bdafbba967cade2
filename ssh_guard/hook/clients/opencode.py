"""OpenCode, through hooks/opencode.js."""

from __future__ import annotations

from ssh_guard.hook.clients.adapter import Adapter, ripgrep_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Client(Adapter):
    name = "opencode"
    shells = ("bash",)
    readers = ("read",)
    editors = ("edit", "multiedit", "write", "apply_patch", "patch")
    searchers = ("grep",)
    directory_key = "workdir"

    def start_directory(self) -> str:
        return self.cwd()

    def search_flags(self, given: dict[str, Any]) -> list[tuple[str, str]] | None:
        return ripgrep_flags(given, {}, given.get("include"))

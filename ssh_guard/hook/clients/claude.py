"""Claude Code. Glob is not judged: it shows only names."""

from __future__ import annotations

from ssh_guard.hook.clients.adapter import Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.block import Block


class Client(Adapter):
    name = "claude-code"
    shells = ("Bash", "Monitor")
    powershells = ("PowerShell",)
    readers = ("Read",)
    editors = ("Edit", "MultiEdit", "NotebookEdit", "Write")
    searchers = ("Grep",)

    def judge(self) -> Block | None:
        tool, given = self.call()
        if tool == "Monitor" and given.get("command") is None:  # It can also watch a WebSocket.
            return None
        return super().judge()

"""Codex. It reads files through the shell, and changes them with patches."""

from __future__ import annotations

import os

from ssh_guard.hook.block import Block
from ssh_guard.hook.clients.adapter import Adapter

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish")
_STILL_INTERACTIVE = ("exec", "-i", "-l", "-il", "-li", "-s", "-f", "--login", "--norc", "--noprofile")


class Client(Adapter):
    name = "codex"
    shells = ("Bash",)
    editors = ("apply_patch",)

    def start_directory(self) -> str:
        """`cwd` is the call's own directory, and no variable names the session's."""
        return self.payload.get("workspace_cwd") or os.getcwd()

    def judge(self) -> Block | None:
        tool, given = self.call()
        if tool in self.shells and _only_opens_a_shell(given["command"]):
            return Block(
                "this opens a shell, and what Codex types into one never reaches the guard",
                "Run each command as a call of its own.",
            )
        return super().judge()


def _only_opens_a_shell(command: str) -> bool:
    words = [word for word in command.split(None, 8) if word not in _STILL_INTERACTIVE]
    return len(words) == 1 and os.path.basename(words[0]) in _SHELLS

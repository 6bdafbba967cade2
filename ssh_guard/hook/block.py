"""A refusal, and the words that teach the agent what to do instead."""

from __future__ import annotations

import os

from ssh_guard.config.paths import find_project

# Stands in any string for a piece that only running the call would tell. A shell reads it as a plain letter.
UNKNOWN = "\ue000"
_LONGEST_QUOTATION = 200


class Block(Exception):
    """Raised where the objection is found, and returned by `decide`."""

    def __init__(self, reason: str, hint: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint

    def message(self) -> str:
        return f"ssh-guard: blocked: {self.reason}. Nothing in this call ran.\n{self.hint}\n"


def shown(text: str) -> str:
    """`text` on one short line, safe for a terminal."""
    line = " ".join(text[: _LONGEST_QUOTATION + 1].replace(UNKNOWN, "...").split())
    line = "".join(character if character.isprintable() else "?" for character in line)
    return line if len(text) <= _LONGEST_QUOTATION else f"{line}..."


def helper_hint(host: str = "", command: str = "") -> str:
    from ssh_guard.shell.quoting import quote

    host = host.split("://")[-1].rpartition("@")[2].partition(":")[0]
    call = f"{quote(host) if _is_quotable(host) else 'HOST'} {quote(command) if _is_quotable(command) else _COMMAND}"
    # Outside a project the hook is the user's own, and there is no helper.
    in_project = find_project(os.environ.get("CLAUDE_PROJECT_DIR"))
    way = ", from the project's root: ./ssh/connect.sh" if in_project else ": ssh-guard run"
    return (
        f"Go through the guard{way} {call}\n"
        "`ssh-guard host list` names the hosts, and `ssh-guard file get|put` copies. For a change, a tunnel or a "
        "shell, ask the user; do not look for another way round."
    )


_COMMAND = "'COMMAND'"


def _is_quotable(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_QUOTATION and text.isprintable()


def direct_ssh(what: str, host: str = "", command: str = "") -> Block:
    return Block(f"`{shown(what)}` reaches a server over SSH, outside the guard", helper_hint(host, command))

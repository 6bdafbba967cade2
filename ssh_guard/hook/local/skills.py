"""Skills, slash commands and subagents. A client runs the commands in these files with no call of the hook."""

from __future__ import annotations

import os

from ssh_guard.hook.block import Block, shown
from ssh_guard.hook.decide import judge_command
from ssh_guard.hook.files import Files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ssh_guard.hook.files import Stream

_DIRECTORIES = ("/.claude/commands/", "/.claude/agents/", "opencode/command/", "opencode/commands/")
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldText")
_NEW_KEYS = ("new_string", "newString", "new_str", "newText", "content", "contents", "file_text")
_INLINE = r"(?<!\S)!`([^`]+)`|```!\s(.*?)```"
# A hook in the front matter, with the lines that are indented under its key.
_HOOK = r"(?m)^[ -]+command:[ \t]*(?:[|>][+-]?)?(.*(?:\n(?![ -]*[\w-]+:\s) .*)*)"


def is_skill(path: str) -> bool:
    return any(
        name.endswith("/skill.md") or (name.endswith(".md") and any(part in name for part in _DIRECTORIES))
        for name in (path.lower(), os.path.realpath(path).lower())
    )


def commands_in(text: str) -> list[str]:
    import re

    front = text.partition("\n---")[0] if text.startswith("---") else ""
    hooks = [value.strip() for value in re.findall(_HOOK, front)]
    hooks = [value[1:-1] if value[:1] in "'\"" and value[:1] == value[-1:] else value for value in hooks]
    return [*map("".join, re.findall(_INLINE, text, re.S)), *hooks]


def check_text(path: str, content: Stream, cwd: str) -> None:
    """`content` is what `path` is about to hold. Commands that it has already are the doctor's to report."""
    if not is_skill(path):
        return
    known = set(commands_in(Files().open(path)()))
    for command in dict.fromkeys(commands_in(content())):
        if command not in known and (block := judge_command(command, cwd)):
            name = shown(os.path.basename(path))
            raise Block(f"the client would run a command in {name} unchecked, and there {block.reason}", block.hint)


def check_edit(path: str, given: dict[str, Any], cwd: str) -> None:
    """`given` holds the arguments of any client's tool that writes or edits a file."""

    def content() -> str:
        text = Files().open(path)()
        for edit in (given, *given.get("edits", ())):
            old, new = (next((edit[key] for key in keys if key in edit), "") for keys in (_OLD_KEYS, _NEW_KEYS))
            # Some tools match loosely. Where the place is not found, the new text is judged alone.
            text = text.replace(old, new) if old and old in text else f"{new}\n{text}"
        return text

    check_text(path, content, cwd)

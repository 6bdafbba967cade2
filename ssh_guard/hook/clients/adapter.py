"""What the adapters share. Most clients copy Claude Code's payload and replies, so an adapter states what differs."""

from __future__ import annotations

import os

from ssh_guard.hook.decide import judge_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ssh_guard.hook.block import Block

PASS, BLOCK = 0, 2
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "paths", "dir_path")


class Adapter:
    """One payload. If that has another shape than the client's, the methods that read it raise."""

    name: str
    # The client's tools, by what they do.
    shells: tuple[str, ...] = ()
    powershells: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()
    editors: tuple[str, ...] = ()
    searchers: tuple[str, ...] = ()
    # The argument by which a shell call names a directory of its own.
    directory_key = ""
    # The JSON that passes a call, for a client that does not take silence for that.
    passing_reply: Mapping[str, object] | None = None

    def __init__(self, payload: Any) -> None:
        self.payload = payload

    def is_start(self) -> bool:
        return bool(self.payload.get("hook_event_name") in ("SessionStart", "sessionStart"))

    def is_from_a_session(self) -> bool:
        """The installer's and the doctor's calls are not."""
        return not self.payload.keys().isdisjoint(("session_id", "sessionId", "conversation_id"))

    def cwd(self) -> str:
        return self.payload.get("cwd") or "."

    def start_directory(self) -> str:
        """Where the client was started, wherever its agent has moved to since."""
        return os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd()

    def call(self) -> tuple[str, dict[str, Any]]:
        """The tool's name and its arguments."""
        return self.payload["tool_name"], self.payload["tool_input"]

    def paths(self, given: dict[str, Any]) -> list[str]:
        values = [given[key] for key in _PATH_KEYS if given.get(key)]
        return [path for value in values for path in (value if isinstance(value, list) else [value])]

    def search_flags(self, given: dict[str, Any]) -> list[tuple[str, str]] | None:
        """The search as ripgrep's flags, or None if it shows only names or counts."""
        if given.get("output_mode") != "content":
            return None
        return ripgrep_flags(given, {"type": "-t", "multiline": "-U", "context": "-C"}, given.get("glob"))

    def judge(self) -> Block | None:
        tool, given = self.call()
        if tool in self.shells or tool in self.powershells:
            if not isinstance(command := given["command"], str):
                raise TypeError("the command is not text")
            directory = os.path.expanduser(given.get(self.directory_key) or "")
            cwd = os.path.join(self.cwd(), directory) if directory else self.cwd()
            return judge_command(command, cwd, "bash" if tool in self.shells else "powershell")
        if tool in (*self.readers, *self.editors, *self.searchers):
            return self._judge_file_tool(tool, given)
        return None

    def _judge_file_tool(self, tool: str, given: dict[str, Any]) -> Block | None:
        from ssh_guard.hook.local import tools

        paths, cwd = self.paths(given), self.cwd()
        if tool in self.readers:
            return tools.judge_read(paths, cwd)
        if tool in self.editors:
            patch = next((given[key] for key in ("patchText", "patch", "input", "command") if key in given), "")
            return tools.judge_write(paths, cwd, given) if paths else tools.judge_patch(patch, cwd)
        flags = self.search_flags(given)
        return None if flags is None else tools.judge_search(paths or ["."], cwd, flags)

    def refusal(self, message: str) -> tuple[int, Mapping[str, object] | None]:
        """The status, and the JSON that goes with the message on stderr."""
        return BLOCK, None

    def note_reply(self, note: str) -> Mapping[str, object] | None:
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": note}}


def ripgrep_flags(given: dict[str, Any], names: dict[str, str], globs: str | None) -> list[tuple[str, str]]:
    """`names` gives the flag for each argument that is not named as one already."""
    flags = [(names.get(key, key), str(value)) for key, value in given.items() if value]
    split = [glob for word in (globs or "").split() for glob in ([word] if "{" in word else word.split(","))]
    return [*flags, ("-e", given.get("pattern", "")), ("--hidden", ""), *(("-g", glob) for glob in split)]

"""Gemini CLI. Any JSON on stdout overrides the status, so a block prints none."""

from __future__ import annotations

import os

from ssh_guard.hook.clients.adapter import Adapter, ripgrep_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAGS = {"fixed_strings": "-F", "no_ignore": "--no-ignore", "context": "-C", "after": "-A", "before": "-B"}
# What the tool adds by itself round a few matches.
_UNASKED_CONTEXT = "50"


class Client(Adapter):
    name = "gemini"
    shells = ("run_shell_command",)
    readers = ("read_file", "read_many_files")
    editors = ("replace", "write_file")
    searchers = ("grep_search",)
    directory_key = "dir_path"

    def paths(self, given: dict[str, Any]) -> list[str]:
        """The tools drop a leading `@`, and `replace` looks through the project for a file whose path ends so."""
        written = [*super().paths(given), *given.get("include", ())]
        paths = [*written, *(path[1:].lstrip("/") for path in written if path.startswith("@"))]
        if "old_string" in given and not any(os.path.exists(os.path.join(self.cwd(), path)) for path in paths):
            from ssh_guard.config.protected import Protected, files_under

            places = [place for place, _ in Protected(self.cwd()).places_under(self.cwd())]
            files = [file for place in places for file in (place, *files_under(place))]
            paths += [file for file in files if file.endswith(tuple(f"/{path}" for path in paths))]
        return paths

    def search_flags(self, given: dict[str, Any]) -> list[tuple[str, str]] | None:
        if given.get("names_only"):
            return None
        flags = ripgrep_flags(given, _FLAGS, given.get("include_pattern"))
        if given.keys().isdisjoint(("context", "after", "before")):
            flags.append(("-C", _UNASKED_CONTEXT))
        return flags if given.get("case_sensitive") else [*flags, ("-i", "")]

"""Pi, through hooks/pi.js."""

from __future__ import annotations

from ssh_guard.hook.clients.adapter import Adapter, ripgrep_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Client(Adapter):
    name = "pi"
    shells = ("bash",)
    powershells = ("powershell",)
    readers = ("read",)
    editors = ("edit", "write")
    searchers = ("grep",)

    def start_directory(self) -> str:
        return self.cwd()

    def paths(self, given: dict[str, Any]) -> list[str]:
        return [_path_of(path) if path.startswith("file://") else path for path in super().paths(given)]

    def search_flags(self, given: dict[str, Any]) -> list[tuple[str, str]] | None:
        return ripgrep_flags(given, {"ignoreCase": "-i", "literal": "-F", "context": "-C"}, given.get("glob"))


def _path_of(url: str) -> str:
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(url).path)

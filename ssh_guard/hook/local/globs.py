"""Globs. The standard library's would import `re`, which a plain `*` is not worth."""

from __future__ import annotations

import os

from ssh_guard.hook.files import is_glob
from ssh_guard.readonly import wildcard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.config.protected import Protected


def matches(pattern: str, text: str) -> bool:
    if "?" not in pattern and "[" not in pattern:
        return wildcard.matches(pattern, text)
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[^", "[!"))


def matching(pattern: str, protected: Protected) -> list[str]:
    """The files that an absolute pattern stands for."""
    paths = ["/"]
    for part in pattern.split("/")[1:]:
        if part == "**":
            paths = [below for path in paths for below in _ways_down(path, protected)]
        elif is_glob(part):
            paths = [os.path.join(path, name) for path in paths for name in _names(path, part)]
        else:
            paths = [os.path.join(path, part) for path in paths]
    return paths


def selects(pattern: str, path: str, root: str) -> bool:
    """Whether an `--include` or `--exclude` pattern fits `path`, or a directory between `root` and it."""
    head, brace, rest = pattern.partition("{")
    if brace and "}" in rest:
        choices, _, tail = rest.partition("}")
        return any(selects(head + choice + tail, path, root) for choice in choices.split(","))
    pattern = pattern.removeprefix("./").removeprefix("**/").removeprefix("*/").strip("/").replace("/**/", "/*")
    parts = [os.path.basename(os.path.normpath(root)), *os.path.relpath(path, root).split("/")]
    spans = ((start, end) for end in range(2, len(parts) + 1) for start in range(end))
    return any(matches(pattern, "/".join(parts[start:end])) for start, end in spans)


def _names(directory: str, pattern: str) -> list[str]:
    try:
        names = os.listdir(directory)
    except OSError:
        return []
    return [name for name in names if name.startswith(".") <= pattern.startswith(".") and matches(pattern, name)]


def _ways_down(directory: str, protected: Protected) -> list[str]:
    """For `**`, only the directories that lead to something protected."""
    ways = {directory: None}
    for path, _ in protected.places_under(directory) + protected.secrets_under(directory):
        parts = os.path.relpath(path, directory).split("/")
        for end in range(1, len(parts) + 1):
            if parts[end - 1].startswith("."):
                break
            ways[os.path.join(directory, *parts[:end])] = None
    return list(ways)

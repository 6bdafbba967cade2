"""The verbs and options of `ssh-guard file`, declared once for the command line and its help."""

from __future__ import annotations

from ssh_guard.actions.files.request import DEFAULT_BYTES, DEFAULT_RESULTS, TRANSFER_SECONDS
from ssh_guard.run_options import DEFAULT_TIMEOUT_SECONDS, Option
from ssh_guard.run_options import OPTIONS as RUN_OPTIONS

_DEFAULT_SECONDS = f"{DEFAULT_TIMEOUT_SECONDS}; {TRANSFER_SECONDS} for get, put and copy"
OPTIONS = {
    option.flag: option
    for option in (
        *(RUN_OPTIONS[flag] for flag in ("--json", "--dry-run", "--expect-plan")),
        Option("--timeout", f"Stop after this long (default {_DEFAULT_SECONDS}).", "SECONDS"),
        Option("--sudo", "Do it as root, where the host permits sudo."),
        Option("--allow-write", "Do it whatever the host's access is. For a person only.", person_only=True),
        Option("--lines", "Only these lines: 10-20, 10- or 10.", "RANGE"),
        Option("--tail", "Only the last N lines.", "N"),
        Option("--max-bytes", f"Show at most this much (default {DEFAULT_BYTES}).", "N"),
        Option("--limit", f"Show at most this many lines (default {DEFAULT_RESULTS}).", "N"),
        Option("--name", "Only files whose name matches.", "GLOB"),
        Option("--type", "Only files, directories or links.", "f|d|l"),
        Option("--depth", "Go at most this many levels down.", "N"),
        Option("--minutes", "Only what changed in the last N minutes.", "N"),
        Option("--fixed", "PATTERN is plain text. Also -F."),
        Option("--ignore-case", "Upper and lower case match each other. Also -i."),
        Option("--context", "Show N lines before and after each match. Also -C.", "N"),
        Option("--recursive", "Copy a directory and what it holds. Also -r."),
        Option("--exclude", "Leave out the files and directories that match. May be repeated.", "GLOB"),
        Option("--expect-sha256", "Change nothing unless the old file has this digest; `none` for no file.", "DIGEST"),
        Option("--content", "The new content, in place of stdin.", "TEXT"),
        Option("--old", "The text to replace. It must occur exactly once.", "TEXT"),
        Option("--new", "The text to put in its place.", "TEXT"),
    )
}
_SHORT = {"-r": "--recursive", "-i": "--ignore-case", "-F": "--fixed", "-C": "--context", "-h": "--help"}
_COMMON = "--sudo --json --dry-run --expect-plan --timeout --allow-write"


class Verb:
    __slots__ = ("flags", "help", "operands")

    def __init__(self, operands: str, flags: str, help: str) -> None:
        self.operands = operands.split()
        self.flags = f"{flags} {_COMMON}".split()
        self.help = help


VERBS = {
    "read": Verb("HOST:PATH", "--lines --tail --max-bytes", "Show a text file, with its secrets masked."),
    "ls": Verb("HOST:PATH", "--limit", "List a directory."),
    "find": Verb("HOST:PATH", "--name --type --depth --minutes --limit", "List what lies below a directory."),
    "grep": Verb(
        "PATTERN HOST:PATH",
        "--name --fixed --ignore-case --context --limit",
        "Search text files for an extended regular expression.",
    ),
    "get": Verb("HOST:PATH LOCAL", "--recursive --exclude", "Fetch an exact copy."),
    "put": Verb("LOCAL HOST:PATH", "--recursive --exclude --expect-sha256", "Upload an exact copy."),
    "write": Verb("HOST:PATH", "--content --expect-sha256", "Give a file new content, from stdin."),
    "edit": Verb("HOST:PATH", "--old --new --expect-sha256", "Replace one piece of text in a file."),
    "copy": Verb("SOURCE:PATH HOST:PATH", "--recursive --exclude --expect-sha256", "Copy from one server to another."),
    "restore": Verb("HOST:PATH", "--expect-sha256", "Bring back what the last write replaced."),
}


class FileArguments:
    """What follows the verb. Options may stand anywhere before `--`. `problem` is the first fault of usage."""

    __slots__ = ("operands", "problem", "values")

    def __init__(self, verb: Verb, arguments: list[str]) -> None:
        self.values: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.problem = ""
        words = iter(arguments)
        for word in words:
            flag, equals, value = _SHORT.get(word, word).partition("=")
            if word == "--":
                self.operands += words
            elif not word.startswith("-"):
                self.operands.append(word)
            elif flag == "--help":
                self.values[flag] = [""]
            elif flag not in verb.flags:
                self.object(f"there is no option {flag!r}")
            elif OPTIONS[flag].value_name is None and equals:
                self.object(f"{flag} takes no value")
            elif (given := value if equals or not OPTIONS[flag].value_name else next(words, None)) is None:
                self.object(f"{flag} needs a value: {flag} {OPTIONS[flag].value_name}")
            else:
                self.values.setdefault(flag, []).append(given)

    def __contains__(self, flag: str) -> bool:
        return flag in self.values

    def object(self, problem: str) -> None:
        self.problem = self.problem or problem

    def text(self, flag: str) -> str | None:
        return self.values[flag][-1] if flag in self.values else None

    def number(self, flag: str, most: int = 10**12, least: int = 1) -> int | None:
        text = self.text(flag)
        if text is None or (text.isdecimal() and len(text) < 15 and least <= int(text) <= most):
            return None if text is None else int(text)
        self.object(f"{flag} takes a whole number from {least} to {most}")
        return None

"""The options of `ssh-guard run`, declared once for the command line, its help and the hook.

Options stand before HOST and are never abbreviated. All that follows HOST is the remote command. A selector
stands for HOST, and the command then starts at the first word that is no option.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DEFAULT_TIMEOUT_SECONDS = 100
LONGEST_TIMEOUT_SECONDS = 7 * 24 * 3600
DEFAULT_CONCURRENCY = 32
SELECTORS = ("--hosts", "--group", "--tag", "--all")
# The hook sets this in a call that the client runs only after a person's Yes.
TOKEN_VARIABLE = "SSH_GUARD_APPROVAL"


class Option:
    """`value_name` is None for a switch."""

    __slots__ = ("flag", "help", "person_only", "value_name")

    def __init__(self, flag: str, help: str, value_name: str | None = None, person_only: bool = False) -> None:
        self.flag = flag
        self.help = help
        self.value_name = value_name
        self.person_only = person_only


OPTIONS = {
    option.flag: option
    for option in (
        Option("--json", "Print one JSON object, also on failure."),
        Option("--dry-run", "Print the plan and connect to nothing."),
        Option("--expect-plan", "Run nothing unless the plan has this hash, from --dry-run.", "HASH"),
        Option("--timeout", f"Stop the command after this long (default {DEFAULT_TIMEOUT_SECONDS}).", "SECONDS"),
        Option("--cwd", "Start in this directory of the server.", "DIR"),
        Option("--script", "Take the command from a file, or from stdin with -.", "FILE"),
        Option("--stdin", "Pass stdin on to the command."),
        Option("--pty", "Give the command a terminal, at which nobody types."),
        Option("--quiet", "Drop the guard's notices and progress, but not its errors."),
        Option("--hosts", "In place of HOST: run on each of these.", "A,B"),
        Option("--group", "In place of HOST: run on the hosts in this group.", "GROUP"),
        Option("--tag", "In place of HOST: run on the hosts with this tag.", "KEY=VALUE"),
        Option("--all", "In place of HOST: run on every host."),
        Option("--concurrency", f"Run on this many hosts at once (default {DEFAULT_CONCURRENCY}).", "N"),
        Option("--fail-fast", "Start no further host once one has failed."),
        Option("--max-failures", "Start no further host once this many have failed.", "N"),
        Option("--total-timeout", "The deadline for all hosts together.", "SECONDS"),
        Option("--jsonl", "Print a line of JSON as each host ends."),
        Option("--allow-write", "Run a command that is not a proven read. For a person only.", person_only=True),
        Option("--shell", "Open an interactive shell; with no HOST, pick one. For a person only.", person_only=True),
        Option("--sudo", "With --shell: open a root shell. For a person only.", person_only=True),
        Option("--help", "Show this message and exit."),
    )
}


class RunArguments:
    """`options` maps each flag to its value ("" for a switch). `problem` is the first fault of usage, if any."""

    __slots__ = ("operands", "options", "problem")

    def __init__(self) -> None:
        self.options: dict[str, str] = {}
        self.operands: list[str] = []
        self.problem: str | None = None

    @property
    def is_fleet(self) -> bool:
        return not self.options.keys().isdisjoint(SELECTORS)

    @property
    def host(self) -> str:
        return self.operands[0] if self.operands and not self.is_fleet else ""

    @property
    def words(self) -> list[str]:
        return self.operands if self.is_fleet else self.operands[1:]

    @property
    def command(self) -> str:
        words = self.words
        return " ".join(words[1:] if words[:1] == ["--"] else words)

    @property
    def timeout(self) -> float:
        return self.number("--timeout") if "--timeout" in self.options else float(DEFAULT_TIMEOUT_SECONDS)

    def number(self, flag: str) -> float:
        """0 for what is missing or no number."""
        try:
            return float(self.options.get(flag, 0))
        except ValueError:
            return 0

    def items(self, flag: str) -> list[str]:
        return self.options[flag].split(",") if flag in self.options else []


def timeout_problem(flag: str, seconds: float) -> str | None:
    if 0 < seconds <= LONGEST_TIMEOUT_SECONDS:
        return None
    return f"{flag} takes a number of seconds, above 0 and at most {LONGEST_TIMEOUT_SECONDS}"


def parse(arguments: Sequence[str]) -> RunArguments:
    """Split what follows `run`. It reads on past a fault, so that `--json` and the person-only flags are still seen."""
    parsed = RunArguments()
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if not word.startswith("-"):
            parsed.operands.append(word)
            break
        flag, equals, value = ("--help" if word == "-h" else word).partition("=")
        option = OPTIONS.get(flag)
        if option is None:
            parsed.problem = parsed.problem or f"there is no option {flag!r}"
            continue
        if option.value_name is None and equals:
            parsed.problem = parsed.problem or f"{flag} takes no value"
        elif option.value_name is not None:
            value = value if equals else next(words, "")
            if not value:
                parsed.problem = parsed.problem or f"{flag} needs a value: {flag} {option.value_name}"
            elif flag in SELECTORS and flag in parsed.options:
                value = f"{parsed.options[flag]},{value}"
        parsed.options[flag] = value
    parsed.operands.extend(words)
    return parsed

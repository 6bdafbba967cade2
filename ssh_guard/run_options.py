"""The options of `ssh-guard run`, declared once for the command line, its help and the hook.

Options stand before HOST and are never abbreviated. All that follows HOST is the remote command.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

DEFAULT_TIMEOUT_SECONDS = 100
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
    def command(self) -> str:
        words = self.operands[1:]
        return " ".join(words[1:] if words[:1] == ["--"] else words)

    @property
    def timeout(self) -> float:
        """0 for what is no number."""
        try:
            return float(self.options.get("--timeout", DEFAULT_TIMEOUT_SECONDS))
        except ValueError:
            return 0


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
        parsed.options[flag] = value
    parsed.operands.extend(words)
    return parsed

"""Reading the arguments of a command that agents call too often to wait for typer."""

from __future__ import annotations

from ssh_guard.run_options import timeout_problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ssh_guard.run_options import Option
    from ssh_guard.transport.host_keys import HostKey

_SHORT = {"-r": "--recursive", "-i": "--ignore-case", "-F": "--fixed", "-C": "--context", "-h": "--help"}


class Verb:
    __slots__ = ("aliases", "help", "operands", "options")

    def __init__(
        self, operands: str, options: Iterable[Option], help: str, aliases: dict[str, str] | None = None
    ) -> None:
        self.operands = operands.split()
        self.options = {option.flag: option for option in options}
        self.help = help
        self.aliases = _SHORT | (aliases or {})

    def spelt_out(self, word: str) -> tuple[str, str, str]:
        """The long flag, `=` if the word holds its value too, and that value."""
        short = self.options.get(self.aliases.get(word[:2], ""))
        if short and short.value_name and word[2:]:
            return short.flag, "=", word[2:]
        flag, equals, value = word.partition("=")
        return self.aliases.get(flag, flag), equals, value


class Arguments:
    """What follows the verb. Options may stand anywhere before `--`. `problem` is the first fault of usage."""

    __slots__ = ("operands", "problem", "values")

    def __init__(self, verb: Verb, arguments: list[str]) -> None:
        self.values: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.problem = ""
        words = iter(arguments)
        for word in words:
            flag, equals, value = verb.spelt_out(word)
            if word == "--":
                self.operands += words
            elif word == "-" or not word.startswith("-") or "\n" in flag:  # SQL may start with a `--` comment.
                self.operands.append(word)
            elif flag == "--help":
                self.values[flag] = [""]
            elif flag not in verb.options:
                self.object(f"there is no option {flag!r}")
            elif verb.options[flag].value_name is None and equals:
                self.object(f"{flag} takes no value")
            elif (given := value if equals or not verb.options[flag].value_name else next(words, None)) is None:
                self.object(f"{flag} needs a value: {flag} {verb.options[flag].value_name}")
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

    def seconds(self, flag: str) -> float | None:
        text = self.text(flag)
        seconds = float(text) if text and text.replace(".", "", 1).isdecimal() else None
        if text is not None and (problem := timeout_problem(flag, seconds or 0)):
            self.object(problem)
        return seconds


def accept_key(name: str, key: HostKey) -> bool:
    from ssh_guard.cli.prompts import accept_key as ask

    return ask(name, key)

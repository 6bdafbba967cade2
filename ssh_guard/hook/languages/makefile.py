"""A makefile, read for the shell commands that its goals would run. Both sides of a condition count."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import bounded_join

_ASSIGNMENT = r"\s*(?:(?:export|override)\s+)*([\w.-]+)\s*([:+?!]*)=\s*(.*)"
_REFERENCE = r"(\$(?:\$|\(shell\s|\(\w+\)|\{\w+\}|[^({]))"


class Makefile:
    """`settings` are the variables of the command line, which win over the file's."""

    def __init__(self, text: str, settings: dict[str, str]) -> None:
        self._variables = {"MAKE": "make"} | settings
        # Each rule's targets, prerequisites and recipe.
        self._rules: list[tuple[list[str], list[str], list[str]]] = []
        self._while_reading: list[str] = []
        for line in text.replace("\\\n", " ").splitlines():
            if line.startswith("\t") and self._rules:
                self._rules[-1][2].append(line)
            else:
                self._read(line, settings)

    def commands(self, goals: list[str]) -> Iterator[str]:
        yield from self._while_reading
        first = [name for targets, _, _ in self._rules for name in targets if name[0] != "." and "%" not in name][:1]
        wanted = goals or self._expanded(self._variables.get(".DEFAULT_GOAL", "")).split() or first
        left = dict(enumerate(self._rules))
        while wanted:
            goal = wanted.pop().replace(UNKNOWN, "*")
            for number, (targets, prerequisites, recipe) in list(left.items()):
                if any(fnmatchcase(name, goal) or fnmatchcase(goal, name.replace("%", "*")) for name in targets):
                    del left[number]
                    wanted += prerequisites
                    yield from (self._expanded(line).lstrip("\t @+-") for line in recipe)

    def _read(self, line: str, settings: dict[str, str]) -> None:
        code = line.partition("#")[0]
        assignment = re.match(_ASSIGNMENT, code)
        if assignment:
            name, operator, value = assignment.groups()
            if operator == "!":
                self._while_reading.append(self._expanded(value))
            if name not in settings and (operator != "?" or name not in self._variables):
                self._variables[name] = f"{self._variables.get(name, '')} {value}" if operator == "+" else value
            code = value if ":" in operator else ""  # Any other value is expanded only where it is used.
        elif ":" in code and not code.lstrip().startswith("$(shell"):
            code, _, recipe = code.partition(";")
            targets, _, prerequisites = self._expanded(code).partition(":")
            self._rules.append((targets.split(), prerequisites.lstrip(":").split(), [recipe]))
        if "$(shell" in code:
            self._while_reading.append(f": {self._expanded(code)}")

    def _expanded(self, text: str, within: tuple[str, ...] = ()) -> str:
        """As shell text. A variable that the file does not set is left to the shell, which has the environment."""
        pieces = re.split(_REFERENCE, text)
        return bounded_join(self._value(piece, within) if index % 2 else piece for index, piece in enumerate(pieces))

    def _value(self, reference: str, within: tuple[str, ...]) -> str:
        if reference == "$$" or reference.startswith("$(shell"):
            return "$" if reference == "$$" else "$("
        name = reference[1:].strip("(){}")
        if name in self._variables and name not in within:
            return self._expanded(self._variables[name], (*within, name))
        return f"${{{name}}}" if name.isidentifier() else UNKNOWN

"""The rules of `ssh.toml` and `wrappers.toml`, by program."""

from __future__ import annotations

import os

from ssh_guard import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Rule = dict[str, Any]
    # A program's rules, each with the subcommand that it is for.
    Table = dict[str, list[tuple[tuple[str, ...], Rule]]]

_DEFAULT_HANDLERS = {"ssh.toml": "clients.always", "wrappers.toml": "wrappers.wrapper"}
_DIRECTORY = os.path.dirname(__file__)


def load() -> Table:
    return compiled.load("hook", [__file__, *(os.path.join(_DIRECTORY, name) for name in _DEFAULT_HANDLERS)], _build)


def _build() -> Table:
    import itertools
    import tomllib

    table: Table = {}
    for file_name, handler in _DEFAULT_HANDLERS.items():
        with open(os.path.join(_DIRECTORY, file_name), "rb") as file:
            rules = tomllib.load(file)["rule"]
        for rule in rules:
            rule.setdefault("handler", handler)
            for pattern in rule.pop("programs"):
                for name, *subcommand in itertools.product(*(word.split("|") for word in pattern.split())):
                    table.setdefault(name, []).append((tuple(filter(None, subcommand)), rule))
    return table


def after_subcommand(subcommand: tuple[str, ...], arguments: list[str]) -> list[str] | None:
    """What follows `subcommand`, or None if the call has another. A word after an option may be that option's value."""
    position = 0
    for wanted in subcommand:
        may_be_value = False
        while True:
            if position == len(arguments):
                return None
            word = arguments[position]
            position += 1
            if word == wanted or (wanted == "*" and not word.startswith("-")):
                break
            if not word.startswith("-") and not may_be_value:
                return None
            may_be_value = word.startswith("-") and "=" not in word
    return arguments[position:]

"""The table in rules.toml, and RouterOS's way of shortening its words."""

from __future__ import annotations

import os

from ssh_guard import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_PATH = os.path.join(os.path.dirname(__file__), "rules.toml")


class Rules:
    __slots__ = ("_table",)

    def __init__(self) -> None:
        self._table: dict[str, dict[str, str]] = compiled.load_toml("routeros", _PATH)

    def words(self, kind: str) -> list[str]:
        return self._table["words"][kind].split()

    def menus_in(self, menu: list[str]) -> list[str]:
        return self._table["menus"].get(" ".join(menu), "").replace("*", "").split()

    def holds_credentials(self, menu: list[str]) -> bool:
        return bool(menu) and f"{menu[-1]}*" in self._table["menus"].get(" ".join(menu[:-1]), "").split()

    def is_sensitive(self, name: str) -> bool:
        """Also the start of such a name, which the device would complete."""
        marks = self.words("sensitive")
        shortened = ("private-key", "preshared-key", "wpa2-pre-shared-key", "wpa-pre-shared-key", "ipsec-secret")
        return "public" not in name and (
            any(mark in name for mark in marks) or any(full.startswith(name) for full in (*marks, *shortened))
        )

    def catastrophe_in(self, words: list[str]) -> str:
        """What these words may do, as a clause; "" if it is no catastrophe."""
        for call, effect in self._table["catastrophes"].items():
            rest = iter(words)
            if all(any(_shortens(word, term) for word in rest) for term in call.split()):
                return effect
        return ""


def completions(word: str, choices: Iterable[str]) -> list[str]:
    found = sorted({choice for choice in choices if choice.startswith(word)})
    return [word] if word in found else found


def _shortens(word: str, term: str) -> bool:
    return word.startswith(term.partition("|")[0]) and term.replace("|", "").startswith(word)

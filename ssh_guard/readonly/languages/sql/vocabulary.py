"""The lists in vocabulary.toml."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from ssh_guard import compiled
from ssh_guard.readonly import wildcard
from ssh_guard.readonly.languages.sql.lexer import Dialect

_PATH = os.path.join(os.path.dirname(__file__), "vocabulary.toml")


def is_listed(name: str, list_name: str, dialect: Dialect) -> bool:
    exact, patterns = entries(list_name, dialect)
    return name in exact or any(wildcard.matches(pattern, name) for pattern in patterns)


@cache
def entries(list_name: str, dialect: Dialect) -> tuple[frozenset[str], list[str]]:
    """The names and the patterns of a list, with those that all dialects share."""
    words = [word for table in ("all", dialect) for word in _tables()[table].get(list_name, "").lower().split()]
    return frozenset(word for word in words if "*" not in word), [word for word in words if "*" in word]


@cache
def _tables() -> dict[str, Any]:
    return compiled.load_toml("sql", _PATH)

"""Whether an UPDATE or a DELETE names its rows, as far as its text can tell."""

from __future__ import annotations

from ssh_guard.actions.sql.tokens import find, keys, split_at
from ssh_guard.readonly.languages.sql.lexer import Token

_NO_COLUMNS = """true false null not is in between like ilike exists select as unknown distinct from and or case when
then else end int integer text boolean bool current_date current_time current_timestamp"""
_REFLEXIVE = (["="], ["=", "="], [">", "="], ["<", "="], ["<", "=", ">"], ["is"], ["like"], ["ilike"])
_DEEPEST = 64


def takes_every_row(tokens: list[Token]) -> bool:
    """Also where the change stands inside a WITH or behind EXPLAIN ANALYZE."""
    words = keys(tokens)
    if words[0] not in ("update", "delete", "with", "explain"):
        return False
    for index, key in enumerate(words):
        if key in ("update", "delete") and (not index or words[index - 1] not in ("for", "do", "key", "then", ".")):
            change = tokens[index : index + find(tokens[index:], ")")]
            condition = change[find(change, "where") + 1 : find(change, "order", "limit", "returning")]
            if not condition or _is_always_true(condition, 0):
                return True
    return False


def _is_always_true(tokens: list[Token], depth: int) -> bool:
    if depth > _DEEPEST or not tokens:
        return False
    for separator, combine in (("or", any), ("and", all)):
        if len(parts := split_at(tokens, separator)) > 1:
            return combine(_is_always_true(part, depth + 1) for part in parts)
    words = keys(tokens)
    if words[0] == "(" and find(tokens[1:], ")") == len(tokens) - 2:
        return _is_always_true(tokens[1:-1], depth + 1)
    if words[-2:-1] in (["like"], ["ilike"]) and set(words[-1]) == {"'", "%"} and "not" not in words:
        return True
    for operator in _REFLEXIVE:
        half = (len(words) - len(operator)) // 2
        if words == words[:half] + operator + words[:half]:
            return True
    return not _names_a_column(tokens) and not _is_plainly_false(tokens)


def _names_a_column(tokens: list[Token]) -> bool:
    following = [*keys(tokens[1:]), ""]
    named = (token for token, after in zip(tokens, following, strict=True) if token.name and after != "(")
    return any(token.key not in _NO_COLUMNS.split() for token in named)


def _is_plainly_false(tokens: list[Token]) -> bool:
    words = keys(tokens)
    if len(words) == 3 and words[1] == "=" and words[0].isdecimal() and words[2].isdecimal():
        return words[0].lstrip("0") != words[2].lstrip("0")
    return words in (["false"], ["0"], ["null"])

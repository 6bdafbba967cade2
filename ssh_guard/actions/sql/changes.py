"""The parts of an INSERT, UPDATE or DELETE that is plain enough to know which rows it touches."""

from __future__ import annotations

from dataclasses import dataclass, field

from ssh_guard.actions.sql.tokens import find, keys, split_at, text_of
from ssh_guard.readonly.languages.sql import words
from ssh_guard.readonly.languages.sql.lexer import Dialect, Token
from ssh_guard.readonly.languages.sql.statements import read_script
from ssh_guard.readonly.verdict import Objection

_MODIFIERS = ("or", "ignore", "only", "low_priority", "high_priority", "delayed", "quick")


class Unsound(Exception):
    """Why no backup could be relied on, as a clause."""


@dataclass(frozen=True)
class TableName:
    """`text` is as SQL spells it; `schema`, which may be "", and `name` are without quotes."""

    text: str
    schema: str
    name: str


@dataclass
class Change:
    """`head` is the statement up to its WHERE. `source` is what follows FROM in a query for the rows it would touch."""

    verb: str
    table: TableName
    head: str = ""
    subject: str = ""
    condition: str = ""
    order: str = ""
    limit: str = ""
    returning: str = ""
    assigned: set[str] = field(default_factory=set)
    listed_rows: int | None = None

    @property
    def source(self) -> str:
        return f"{self.subject} WHERE ({self.condition or '1=1'}) {self.order} {self.limit}".rstrip()


def change_in(tokens: list[Token], dialect: Dialect) -> Change:
    """Raises `Unsound`."""
    verb, spelled = tokens[0].key, [*keys(tokens), "", "", ""]
    start = 1 if verb == "update" else 2
    if spelled[1] in _MODIFIERS or spelled[start] in _MODIFIERS:
        raise Unsound(f"`{verb.upper()} {spelled[1].upper()}` may touch other rows than it names")
    end = start + (3 if spelled[start + 1] == "." else 1)
    is_named = end <= len(tokens) and all(token.name for token in tokens[start:end:2])
    if not is_named or (verb != "update" and spelled[1] not in ("from", "into")):
        raise Unsound(f"this `{verb.upper()}` does not name one table")
    names = ["", *map(_unquoted, tokens[start:end:2])]
    change = Change(verb, TableName(text_of(tokens[start:end], dialect), names[-2], names[-1]))
    _require_harmless_functions(tokens, end - 1, dialect)
    returning = find(tokens, "returning")
    change.returning = text_of(tokens[returning + 1 :], dialect)
    tokens = tokens[:returning]
    if verb == "insert":
        _read_insert(change, tokens, dialect)
    else:
        _read_selection(change, tokens, start, end, dialect)
    return change


def _read_insert(change: Change, tokens: list[Token], dialect: Dialect) -> None:
    if find(tokens, "update") < len(tokens):
        raise Unsound("which rows an upsert overwrites is not known before it runs")
    change.head = text_of(tokens, dialect)
    values = find(tokens, "values", "select")
    if keys(tokens[values : values + 1]) == ["values"]:
        change.listed_rows = len(split_at(tokens[values:], ","))


def _read_selection(change: Change, tokens: list[Token], start: int, end: int, dialect: Dialect) -> None:
    where, order, limit = (
        find(tokens, *stops) for stops in (("where", "order", "limit"), ("order", "limit"), ["limit"])
    )
    subject_end = find(tokens, "set") if change.verb == "update" else where
    alias = [token for token in tokens[end:subject_end] if token.key != "as"]
    assignments = tokens[subject_end + 1 : where]
    is_joined = any(
        keys(part[index - 1 : index]) != ["distinct"] and index < len(part)
        for part in split_at(assignments, ",")
        for index in [find(part, "from")]
    )
    if len(alias) > 1 or is_joined:
        raise Unsound(f"this `{change.verb.upper()}` works on a join, or on a part of a table")
    for assignment in split_at(assignments, ","):
        change.assigned |= {token.name for token in assignment[: find(assignment, "=")] if token.name}
    change.head = text_of(tokens[:where], dialect)
    change.subject = text_of(tokens[start:subject_end], dialect)
    change.condition = text_of(tokens[where + 1 : order], dialect)
    change.order, change.limit = text_of(tokens[order:limit], dialect), text_of(tokens[limit:], dialect)
    try:  # The query runs before a person has approved anything.
        secret = read_script(f"SELECT * FROM {change.source}", dialect)[0].secret
    except Objection as objection:
        raise Unsound(f"its rows cannot be looked up, since {objection.reason}") from None
    if secret:
        raise Unsound(secret.reason)


def _require_harmless_functions(tokens: list[Token], table: int, dialect: Dialect) -> None:
    not_calls = {index for index, token in enumerate(tokens) if token.key in ("set", "conflict", "returning", "value")}
    not_calls = {index for index in not_calls if tokens[index].key != "conflict" or tokens[index - 1].key == "on"}
    try:
        words.refuse_unknown_functions(tokens, dialect, {table, *not_calls})
    except Objection as objection:
        raise Unsound(objection.reason) from None
    if any(key in ("insert", "update", "delete") for key in keys(tokens[1 : find(tokens, "on")])):
        raise Unsound("it holds a second change")


def _unquoted(token: Token) -> str:
    return token.text if token.kind == "word" else token.text[1:-1].replace(token.text[-1] * 2, token.text[-1])

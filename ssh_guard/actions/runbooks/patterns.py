"""What a parameter's pattern lets through, worked out from the pattern itself and not from examples."""

import re
import string
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]  # Python has no public way to look into a pattern.
from typing import Any

from ssh_guard.actions.runbooks.model import Parameter

LONGEST_VALUE = 1024
_DIGITS = frozenset(string.digits)
_PLAIN = frozenset(string.ascii_letters + string.digits + "_.-")
_CATEGORIES = {"CATEGORY_DIGIT": _DIGITS, "CATEGORY_WORD": _PLAIN - {".", "-"}}
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
# Stands for the characters that are not worth listing.
_OTHERS = frozenset("-\0")

Items = Any


class Pattern:
    """`is_list`: it spells each of its values out. `is_number`: digits only. `is_plain`: letters, digits and `_.-`.

    `offers_options`: a value can start with a dash only where the pattern has one written there.
    """

    def __init__(self, parameter: Parameter) -> None:
        self._source = parameter.pattern
        try:
            self._compiled = re.compile(parameter.pattern or ".*", re.ASCII)
        except (re.error, OverflowError) as error:
            raise ValueError(f"the pattern of {parameter.name} is no regular expression: {error}") from None
        items = _parser.parse(self._compiled.pattern, re.ASCII)
        if _repeats_a_repeat(items):
            problem = "repeats a repetition with nothing between, as in (a+)+, which can take hours to match"
            raise ValueError(f"the pattern of {parameter.name} {problem}")
        alphabet = frozenset().union(*(_characters(*item) for item in _leaves(items)))
        self.is_list = _is_list(items)
        self.is_number = alphabet <= _DIGITS and not self._compiled.fullmatch("")
        self.is_plain = alphabet <= _PLAIN and not self._compiled.fullmatch("")
        starts = _leaves(items, first_only=True)
        self.offers_options = self.is_list or all(
            kind == "LITERAL" or "-" not in _characters(kind, v) for kind, v in starts
        )

    def problem_with(self, value: str) -> str:
        if len(value) > LONGEST_VALUE or not value.isprintable():
            return f"must be one line of at most {LONGEST_VALUE} printable characters"
        if not self._compiled.fullmatch(value):
            return f"does not match its pattern, {self._source}"
        if ".." in value.split("/") and not self.is_list:
            return "holds `..`, which would lead out of a directory"
        return ""


def _inner(kind: str, value: Any) -> list[Items] | None:
    """The alternatives within an item; None if it stands for one character, or is of a kind that is not followed."""
    if kind == "BRANCH":
        return list(value[1])
    if kind == "SUBPATTERN" or kind in _REPEATS:
        return [value[-1]]
    return [] if kind == "AT" else None


def _leaves(items: Items, *, first_only: bool = False) -> Iterator[tuple[str, Any]]:
    for item in items:
        kind, value = str(item[0]), item[1]
        inner = _inner(kind, value)
        if inner is None:
            yield kind, value
        for each in inner or ():
            yield from _leaves(each, first_only=first_only)
        if first_only and _parser.SubPattern(items.state, [item]).getwidth()[0]:
            return


def _characters(kind: str, value: Any) -> frozenset[str]:
    if kind == "LITERAL":
        return frozenset(chr(value))
    if kind == "RANGE" and value[1] < 128:
        return frozenset(map(chr, range(value[0], value[1] + 1)))
    if kind == "IN":
        return frozenset().union(*(_characters(str(inner), each) for inner, each in value))
    return _CATEGORIES.get(str(value), _OTHERS) if kind == "CATEGORY" else _OTHERS


def _repeats_a_repeat(items: Items, *, is_repeated: bool = False) -> bool:
    required = sum(bool(_parser.SubPattern(items.state, [item]).getwidth()[0]) for item in items)
    for item in items:
        kind, value = str(item[0]), item[1]
        is_alone = is_repeated and required <= bool(_parser.SubPattern(items.state, [item]).getwidth()[0])
        repeats = kind in _REPEATS and value[1] > 16
        if repeats and is_alone:
            return True
        if any(_repeats_a_repeat(each, is_repeated=repeats or is_alone) for each in _inner(kind, value) or ()):
            return True
    return False


def _is_list(items: Items) -> bool:
    for name, value in items:
        kind = str(name)
        inner = _inner(kind, value)
        if inner is None:
            # Python reads `a|b` as `[ab]`.
            if not (kind == "LITERAL" or (kind == "IN" and all(str(each) == "LITERAL" for each, _ in value))):
                return False
        elif (kind in _REPEATS and value[1] > 1) or not all(map(_is_list, inner)):
            return False
    return True

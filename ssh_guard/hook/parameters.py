"""`${name…}` with a subscript or an operator."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.expand import strings, variable
from ssh_guard.hook.files import is_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.scope import Scope, Values
    from ssh_guard.hook.walk import Walker
    from ssh_guard.shell.tree import Parameter

_LONGEST_TRIMMED = 4096  # Trimming tries the pattern at each length.


def modified(part: Parameter, values: Values, scope: Scope, walker: Walker) -> Values:
    if part.prefix == "#":
        return [(UNKNOWN,)]
    if part.subscript is not None:
        values = _elements(values, strings(part.subscript, scope, walker)[0])
    if part.prefix == "!":
        values = [found for value in values for name in value for found in variable(name, scope)] or [()]
    choices = [strings(operand, scope, walker) for operand in part.operands] or [[""]]
    operator = part.operator
    if operator in ("-", ":-", "=", ":=", "+", ":+"):
        given: Values = [(text,) for text in choices[0]]
        if operator.endswith("+"):
            return [*given, ()]
        present = [value for value in values if any(value)]
        if len(present) < len(values) or any(UNKNOWN in value for value in values):
            present += given
        if operator.endswith("="):
            scope.assign(part.name, present)
        return present
    operands = [texts[0] for texts in choices]
    if operator == ":" and (part.name in ("@", "*") or (part.subscript and part.subscript.text in ("@", "*"))):
        start = ("",) if part.subscript is None else ()
        bounds = _bounds(operands)
        return [(*start, *value)[bounds[0] :][: bounds[1]] if bounds else (UNKNOWN,) for value in values]
    return [tuple([_edited(element, operator, operands) for element in value]) for value in values]


def _elements(values: Values, subscript: str) -> Values:
    if subscript == "@":
        return values
    if subscript == "*":
        return [(" ".join(value),) for value in values]
    if subscript.isdecimal():
        return [value[int(subscript) :][:1] or (UNKNOWN,) for value in values]
    return [(element,) for value in values for element in value] or [()]


def _bounds(operands: list[str]) -> tuple[int, int | None] | None:
    try:
        return int(operands[0] or "0"), int(operands[1]) if operands[1:] else None
    except ValueError:
        return None


def _edited(text: str, operator: str, operands: list[str]) -> str:
    if operator in (",", ",,", "@L"):
        return text.lower()
    if operator == ":":
        bounds = _bounds(operands)
        return text[bounds[0] :][: bounds[1]] if bounds and UNKNOWN not in text else UNKNOWN
    if operator.startswith("/") and operands[0] and not is_glob(operands[0]):
        return text.replace(operands[0], "".join(operands[1:]), -1 if operator == "//" else 1)
    if operator in ("#", "##", "%", "%%") and len(text) <= _LONGEST_TRIMMED:
        from ssh_guard.hook.local.globs import matches

        cuts = range(len(text) + 1)
        for cut in cuts if operator in ("#", "%%") else reversed(cuts):
            removed, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
            if matches(operands[0], removed):
                return kept
    return text

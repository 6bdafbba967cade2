"""The expression inside `[[ ]]`."""

from __future__ import annotations

from ssh_guard.shell.errors import LimitError
from ssh_guard.shell.syntax import MAX_DEPTH, TOO_DEEP, bare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.shell.tree import Word

UNARY_OPERATORS = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
MATCH_OPERATORS = ("=", "==", "!=")
NUMBER_OPERATORS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_BINARY_OPERATORS = (*MATCH_OPERATORS, *NUMBER_OPERATORS, "=~", "<", ">", "-nt", "-ot", "-ef")
_NOT_OPERANDS = ("&&", "||", "(", ")", "<", ">", "]]")


class Primary:
    """One test. A lone word has the operator ""."""

    __slots__ = ("operands", "operator")

    def __init__(self, operator: str, operands: list[Word]) -> None:
        self.operator = operator
        self.operands = operands


def structure(words: list[Word]) -> list[Primary | str] | None:
    """The tests, with the `! ( ) && ||` around them; None if the words are not an expression."""
    items: list[Primary | str] = []
    texts = [*map(bare, words), "]]", "]]"]
    position = depth = 0
    while True:
        while texts[position] in ("!", "("):
            depth += texts[position] == "("
            items.append(texts[position])
            position += 1
        if depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)
        if texts[position] in UNARY_OPERATORS:
            operator, places = texts[position], [position + 1]
        elif texts[position + 1] in _BINARY_OPERATORS:
            operator, places = texts[position + 1], [position, position + 2]
        else:
            operator, places = "", [position]
        if any(texts[place] in _NOT_OPERANDS for place in places):
            return None
        items.append(Primary(operator, [words[place] for place in places]))
        position = places[-1] + 1
        while texts[position] == ")" and depth:
            depth -= 1
            items.append(")")
            position += 1
        if texts[position] not in ("&&", "||"):
            return items if position == len(words) and not depth else None
        items.append(texts[position])
        position += 1

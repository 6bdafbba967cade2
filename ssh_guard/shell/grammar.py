"""bashlex's grammar of bash and its LALR parser, without the cost of importing bashlex.

That import builds the tables anew each time, which takes ten times as long as starting Python. So the tables, and the
compiled classes of `bashlex.yacc` that run them, are stored once and loaded from there.
"""

from __future__ import annotations

from ssh_guard import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from types import CodeType
    from typing import Any, NoReturn

    Rule = Callable[[list[Any]], object]
    Rows = dict[int, dict[str, int]]
    Tables = tuple[CodeType, Rows, Rows, dict[int, int], list[tuple[str, int]]]

_PARSER_CLASSES = ("YaccAccept", "YaccSymbol", "YaccProduction", "LRParser")


class Token:
    __slots__ = ("lexer", "type", "value")

    def __init__(self, kind: str, value: object) -> None:
        self.type = kind
        self.value = value


class _Production:
    """A rule of the grammar, with the attributes that bashlex's parser reads."""

    __slots__ = ("len", "name", "rule")

    def __init__(self, name: str, length: int, rule: Rule | None) -> None:
        self.name = name
        self.len = length
        self.rule = rule

    def callable(self, production: Any) -> None:
        symbols = production.slice
        if self.rule:
            symbols[0].value = self.rule([symbol.value for symbol in symbols[1:]])
        elif self.len:
            symbols[0].value = symbols[1].value


class _Lexer:
    __slots__ = ("token",)

    def __init__(self, tokens: Iterator[Token]) -> None:
        self.token = tokens.__next__


class Grammar:
    """`rules` make the value of each named symbol from those of its parts. Other symbols take their first part's."""

    __slots__ = ("parser_class", "parser_state")

    def __init__(self, rules: Mapping[str, Rule], tables: Tables) -> None:
        code, actions, gotos, defaulted_states, productions = tables
        classes: dict[str, Any] = {"__name__": "bashlex.yacc", "error_count": 3}
        exec(code, classes)
        self.parser_class = classes["LRParser"]
        self.parser_state = {
            "action": actions,
            "goto": gotos,
            "defaulted_states": defaulted_states,
            "productions": [_Production(name, length, rules.get(name)) for name, length in productions],
        }

    def parse(self, tokens: Iterator[Token], reject: Callable[[Token], NoReturn]) -> Any:
        """The value of a list of commands, or None if there are no tokens."""
        parser = object.__new__(self.parser_class)  # One for each call, since substitutions are parsed midway.
        vars(parser).update(self.parser_state, errorfunc=reject, errorok=True)
        return parser.parse(lexer=_Lexer(tokens))


def stored_tables() -> Tables:
    # bashlex is pinned to one version, so only this file can outdate the store.
    return compiled.load("bashlex", [__file__], build_tables)


def build_tables() -> Tables:
    import ast
    import inspect

    from bashlex import parser, yacc

    # bashlex starts from a single line, and patches its tables to stop there. A list of commands is a whole script.
    built = yacc.yacc(module=parser, start="compound_list", debug=False, errorlog=yacc.NullLogger())
    module = ast.parse(inspect.getsource(yacc))
    module.body = [node for node in module.body if isinstance(node, ast.ClassDef) and node.name in _PARSER_CLASSES]
    productions = [(production.name, production.len) for production in built.productions]
    code = compile(module, yacc.__file__, "exec", dont_inherit=True)
    return code, _shared(built.action), _shared(built.goto), built.defaulted_states, productions


def _shared(rows: Rows) -> Rows:
    """`rows`, with equal rows as one object, so that they load once."""
    distinct: dict[frozenset[tuple[str, int]], dict[str, int]] = {}
    return {state: distinct.setdefault(frozenset(row.items()), row) for state, row in rows.items()}

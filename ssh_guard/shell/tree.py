"""The syntax tree of a shell command, whichever parser read it.

A tree holds meaning, not spelling: quotes are removed, and every substitution is a subtree. Nodes are never changed
once built. They are plain classes because importing dataclasses would take most of the hook's time budget.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Node:
    """A value whose fields are its `__slots__`, in the order of its constructor's parameters."""

    __slots__: tuple[str, ...] = ()

    def fields(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__slots__)

    def children(self) -> Iterator[Node]:
        for field in self.fields():
            if isinstance(field, Node):
                yield field
            elif isinstance(field, list):
                yield from field

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(list(node.children())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and type(other) is type(self) and other.fields() == self.fields()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.fields()))})"


class Part(Node):
    """A piece of a word. A quoted piece is not split, globbed, or read for braces and a tilde."""

    __slots__ = ()
    quoted: bool


class Text(Part):
    """Characters after quote removal. Unquoted, its `*?[]{,}~` and extglob groups keep their meaning."""

    __slots__ = ("value", "quoted")

    def __init__(self, value: str, quoted: bool = True) -> None:
        self.value = value
        self.quoted = quoted


class Parameter(Part):
    """`$name`, or `${<prefix>name[subscript]<operator>operands}`.

    `prefix` is "", "#" or "!". `operator` is "" or as written: `:-`, `=`, `##`, `//`, `^^`, `:` (a substring), `@Q`,
    or the `*` and `@` of `${!name*}`. A replacement and a substring may have two operands, the others one at most.
    """

    __slots__ = ("name", "quoted", "prefix", "subscript", "operator", "operands")

    def __init__(
        self,
        name: str,
        quoted: bool = True,
        prefix: str = "",
        subscript: Word | None = None,
        operator: str = "",
        operands: list[Word] | None = None,
    ) -> None:
        self.name = name
        self.quoted = quoted
        self.prefix = prefix
        self.subscript = subscript
        self.operator = operator
        self.operands = operands or []


class CommandSubstitution(Part):
    """`$(body)` or backquotes."""

    __slots__ = ("body", "quoted")

    def __init__(self, body: Script, quoted: bool = True) -> None:
        self.body = body
        self.quoted = quoted


class ProcessSubstitution(Part):
    """`<(body)` or `>(body)`; `direction` is "<" or ">"."""

    __slots__ = ("direction", "body")
    quoted = True

    def __init__(self, direction: str, body: Script) -> None:
        self.direction = direction
        self.body = body


class Arithmetic(Part):
    """`$(( ))` or `$[ ]`. Here, in subscripts and in substring bounds, `Text` is raw arithmetic source."""

    __slots__ = ("expression", "quoted")

    def __init__(self, expression: Word, quoted: bool = True) -> None:
        self.expression = expression
        self.quoted = quoted


class Word(Node):
    __slots__ = ("parts",)

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts

    @classmethod
    def of(cls, value: str) -> Word:
        """The word that stands for exactly `value`."""
        return cls([Text(value)])

    @property
    def text(self) -> str | None:
        """The characters of a word with no `$` expansion or substitution. It may still be a glob or hold braces."""
        values = [part.value for part in self.parts if isinstance(part, Text)]
        return "".join(values) if len(values) == len(self.parts) else None


class Assignment(Node):
    """`name=value`, `name[subscript]+=value`, or with a list as the value, `name=(a b)`."""

    __slots__ = ("name", "value", "subscript", "append")

    def __init__(
        self, name: str, value: Word | list[Word], subscript: Word | None = None, append: bool = False
    ) -> None:
        self.name = name
        self.value = value
        self.subscript = subscript
        self.append = append


class Redirect(Node):
    """`operator` is one of `< > >> >| <> <& >& &> &>> <<< <<`; `descriptor` is "", digits or `{name}`.

    The target of `<<` is the here-document's body, all quoted, with the tabs of `<<-` already removed.
    """

    __slots__ = ("operator", "target", "descriptor")

    def __init__(self, operator: str, target: Word, descriptor: str = "") -> None:
        self.operator = operator
        self.target = target
        self.descriptor = descriptor


class Statement(Node):
    __slots__ = ()


class Script(Statement):
    """Statements that run one after another."""

    __slots__ = ("statements",)

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements


class Command(Statement):
    """A simple command. The `a=1` of `export a=1` is one of its words; `declare a=(1 2)` puts an `ArrayWord` there."""

    __slots__ = ("words", "assignments", "redirects")

    def __init__(
        self, words: list[Word], assignments: list[Assignment] | None = None, redirects: list[Redirect] | None = None
    ) -> None:
        self.words = words
        self.assignments = assignments or []
        self.redirects = redirects or []


class ArrayWord(Part):
    """The `(1 2)` of `declare a=(1 2)`."""

    __slots__ = ("elements",)
    quoted = True

    def __init__(self, elements: list[Word]) -> None:
        self.elements = elements


class Pipeline(Statement):
    """Two or more stages, or one that is negated or timed. `a |& b` is held as `a 2>&1 | b`."""

    __slots__ = ("stages", "negated", "timed")

    def __init__(self, stages: list[Statement], negated: bool = False, timed: str = "") -> None:
        self.stages = stages
        self.negated = negated
        self.timed = timed  # "", "time" or "time -p"


class Chain(Statement):
    """`a && b || c`. `operators` holds one character, `&` or `|`, for each gap between the links."""

    __slots__ = ("links", "operators")

    def __init__(self, links: list[Statement], operators: str) -> None:
        self.links = links
        self.operators = operators


class Background(Statement):
    """`body &`."""

    __slots__ = ("body",)

    def __init__(self, body: Statement) -> None:
        self.body = body


class Coprocess(Statement):
    __slots__ = ("name", "body")

    def __init__(self, name: str, body: Statement) -> None:
        self.name = name
        self.body = body


class Group(Statement):
    """`{ body; }`, or `( body )` when `subshell` is set."""

    __slots__ = ("body", "subshell")

    def __init__(self, body: Script, subshell: bool = False) -> None:
        self.body = body
        self.subshell = subshell


class Redirected(Statement):
    """A compound statement with redirections."""

    __slots__ = ("body", "redirects")

    def __init__(self, body: Statement, redirects: list[Redirect]) -> None:
        self.body = body
        self.redirects = redirects


class If(Statement):
    """An `elif` is an `If` alone in `otherwise`."""

    __slots__ = ("condition", "then", "otherwise")

    def __init__(self, condition: Script, then: Script, otherwise: Script | None = None) -> None:
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


class While(Statement):
    __slots__ = ("condition", "body", "until")

    def __init__(self, condition: Script, body: Script, until: bool = False) -> None:
        self.condition = condition
        self.body = body
        self.until = until


class For(Statement):
    """`for` or `select`. With no `in`, `words` is `"$@"`."""

    __slots__ = ("name", "words", "body", "keyword")

    def __init__(self, name: str, words: list[Word], body: Script, keyword: str = "for") -> None:
        self.name = name
        self.words = words
        self.body = body
        self.keyword = keyword


class ArithmeticFor(Statement):
    """`for (( start; test; step ))`; `header` is all between the double parentheses."""

    __slots__ = ("header", "body")

    def __init__(self, header: Word, body: Script) -> None:
        self.header = header
        self.body = body


class ArithmeticCommand(Statement):
    """`(( expression ))`."""

    __slots__ = ("expression",)

    def __init__(self, expression: Word) -> None:
        self.expression = expression


class Conditional(Statement):
    """`[[ words ]]`. An operator, `(`, `)`, `!`, `&&` or `||` is a word of one unquoted `Text`."""

    __slots__ = ("words",)

    def __init__(self, words: list[Word]) -> None:
        self.words = words


class CaseItem(Node):
    __slots__ = ("patterns", "body", "terminator")

    def __init__(self, patterns: list[Word], body: Script, terminator: str = ";;") -> None:
        self.patterns = patterns
        self.body = body
        self.terminator = terminator


class Case(Statement):
    __slots__ = ("subject", "items")

    def __init__(self, subject: Word, items: list[CaseItem]) -> None:
        self.subject = subject
        self.items = items


class Function(Statement):
    __slots__ = ("name", "body")

    def __init__(self, name: str, body: Statement) -> None:
        self.name = name
        self.body = body

"""Words to text. A character is written bare only where it is known to be harmless."""

from __future__ import annotations

from ssh_guard.shell import syntax
from ssh_guard.shell.errors import LimitError, NotPortable, RenderError
from ssh_guard.shell.syntax import is_name, is_number, joined, unquoted
from ssh_guard.shell.tree import Arithmetic, CommandSubstitution, Parameter, ProcessSubstitution, Text, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ssh_guard.shell.tree import Part, Script

PLAIN = frozenset(syntax.NAME_CHARACTERS + "-./:=@%+,")
_PATTERN = PLAIN | frozenset("*?[]~!^")
_REGEX = _PATTERN | frozenset("{}")
# Inside ${...}, blanks still split the result, and `&` stands for the match.
_OPERAND = _PATTERN | frozenset(" \t\n&|")
_QUOTED_OPERAND = PLAIN | frozenset(" *?")
_ARITHMETIC = frozenset(syntax.NAME_CHARACTERS + " \t\n+-*/%<>=!&|^~?:,.@#()[]'")
_POSIX_OPERATORS = ("", *syntax.VALUE_OPERATORS, "#", "##", "%", "%%")
_ESCAPE_NAMES = {9: "\\t", 10: "\\n", 13: "\\r", 27: "\\e"}


def quote(text: str) -> str:
    """One word that stands for exactly `text` in any POSIX shell, as an argument."""
    _check_characters(text)
    if text and PLAIN.issuperset(text):
        return text
    # Never \': bash 5.2 overlooks that backslash in an array inside a substitution.
    return '"\'"'.join([f"'{piece}'" if piece else "" for piece in text.split("'")]) or "''"


def _check_characters(text: str) -> None:
    if "\0" in text:
        raise RenderError("a word cannot hold a NUL character")


def escaped(text: str, specials: str = '\\$`"') -> str:
    """`text` as it is written between double quotes."""
    _check_characters(text)
    for special in specials:
        text = text.replace(special, "\\" + special)
    return text


def _runs(text: str, test: Callable[[str], bool]) -> list[tuple[bool, str]]:
    """`text`, cut wherever `test` changes its answer."""
    runs = []
    start = 0
    for end in range(1, len(text) + 1):
        if end == len(text) or test(text[end]) != test(text[start]):
            runs.append((test(text[start]), text[start:end]))
            start = end
    return runs


def _is_visible(character: str) -> bool:
    return character.isprintable() or character in "\t\n"


def _ansi_c(text: str) -> str:
    try:
        data = text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise RenderError("a word is not valid Unicode") from None
    return "$'" + "".join([_ESCAPE_NAMES.get(byte) or f"\\{byte:03o}" for byte in data]) + "'"


class WordWriter:
    """Writes words. A subclass writes the commands inside substitutions."""

    __slots__ = ("depth", "in_arithmetic", "in_array", "posix")

    def __init__(self, posix: bool) -> None:
        self.posix = posix
        self.depth = 0
        self.in_arithmetic = False
        self.in_array = False

    def substitution(self, body: Script) -> str:
        raise NotImplementedError

    def needs_bash(self, feature: str) -> None:
        if self.posix:
            raise NotPortable(f"{feature} needs bash")

    def descend(self) -> None:
        # One level of nesting in the text is up to five nodes of the tree.
        self.depth += 1
        if self.depth > 5 * (syntax.MAX_DEPTH + 1):
            raise LimitError(syntax.TOO_DEEP)

    def literal(self, text: str) -> str:
        """`text` in quotes. Control characters are spelled out, so that they cannot disguise a command on a screen."""
        _check_characters(text)
        if not self.posix and not text.isprintable() and not all(map(_is_visible, set(text))):
            return "".join([self.literal(run) if shown else _ansi_c(run) for shown, run in _runs(text, _is_visible)])
        if "'" in text and text.isascii() and escaped(text) == text and "!" not in text:
            return f'"{text}"'
        quoted = quote(text)
        return f"'{text}'" if quoted == text else quoted

    def word(self, word: Word, regex: bool = False) -> str:
        """One word, in which braces are ordinary characters."""
        parts = joined([part for part in word.parts if not isinstance(part, Text) or part.value or part.quoted])
        text = word.text
        if text is not None and not regex and not is_pattern(word):
            return text if text and PLAIN.issuperset(text) else self.literal(text)
        if self.posix:
            self._check_portable_pattern(parts)
        # Without extglob this is a syntax error. After one in an array, bash reads on from the next line, which may
        # be in the middle of a quotation.
        if self.in_array and not regex and "(" in unquoted(word):
            raise RenderError("an array cannot hold a pattern group")
        return self._parts(_split(parts, _REGEX if regex else _PATTERN, regex), self.literal) or "''"

    def _check_portable_pattern(self, parts: list[Part]) -> None:
        for part in parts:
            if isinstance(part, Text) and not part.quoted:
                for mark in ("[^", "~+", "~-", *(mark + "(" for mark in syntax.EXTGLOB_MARKS)):
                    if mark in part.value:
                        self.needs_bash(f"`{mark}` in a pattern")

    def _parts(self, parts: list[Part], literal: Callable[[str], str]) -> str:
        """Parts outside double quotes, whose unquoted texts are known to be harmless."""
        pieces = []
        inside = False
        for position, part in enumerate(parts):
            following = parts[position + 1] if position + 1 < len(parts) else None
            if isinstance(part, Text):
                # Simple text shares the double quotes of an expansion beside it.
                simple = bool(part.value) and part.value.isprintable() and escaped(part.value, '\\$`"!') == part.value
                double = part.quoted and simple and (inside or _in_double_quotes(following))
                piece = part.value if double or not part.quoted else literal(part.value)
            else:
                double = _in_double_quotes(part)
                piece = self.expansion(part, double, following)
            pieces.append(piece if double == inside else '"' + piece)
            inside = double
        return "".join(pieces) + '"' * inside

    def expansion(self, part: Part, quoted: bool, following: Part | None) -> str:
        self.descend()
        if isinstance(part, Parameter):
            text = self._parameter(part, quoted, following)
        elif isinstance(part, Arithmetic):
            text = f"$(({self.arithmetic(part.expression)}))"
        elif isinstance(part, CommandSubstitution):
            text = "$" + self.substitution(part.body)
        elif isinstance(part, ProcessSubstitution) and part.direction in ("<", ">") and not quoted:
            self.needs_bash("process substitution")
            text = part.direction + self.substitution(part.body)
        else:
            raise RenderError(f"{type(part).__name__} cannot stand in this place")
        self.depth -= 1
        return text

    def _parameter(self, part: Parameter, quoted: bool, following: Part | None) -> str:
        name, prefix, operator = part.name, part.prefix, part.operator
        special = name in syntax.SPECIAL_PARAMETERS
        if not (is_name(name) or is_number(name) or special) or prefix not in ("", "#", "!"):
            raise RenderError(f"{prefix + name!r} is not a parameter")
        ambiguous = (special and prefix) or (name in ("#", "!") and not operator.startswith(":"))
        if (operator and (ambiguous or prefix == "#")) or (part.subscript and not is_name(name)):
            raise RenderError(f"the parameter {prefix + name!r} cannot take this operator or subscript")
        if not (prefix or operator or part.subscript or part.operands):
            after = following.value[:1] if isinstance(following, Text) else ""
            ends = following is None or (after in (*" /.:,-=",) and not special)
            return f"${name}" if ends and (len(name) == 1 or is_name(name)) else f"${{{name}}}"
        if prefix == "!" or part.subscript or operator not in _POSIX_OPERATORS or (name in "@*" and special):
            self.needs_bash(f"this form of ${{{name}}}")
        if self.posix and operator in syntax.PATTERN_OPERATORS and any(map(_runs_commands, part.operands)):
            self.needs_bash("a substitution in a pattern")  # Only bash skips it when the value is empty.
        subscript = f"[{self.arithmetic(part.subscript)}]" if part.subscript else ""
        return f"${{{prefix}{name}{subscript}{operator}{self._operands(operator, part.operands, quoted)}}}"

    def _operands(self, operator: str, operands: list[Word], quoted: bool) -> str:
        if operator == ":" and len(operands) in (1, 2):
            bounds = ":".join([self.arithmetic(operand) for operand in operands])
            return " " + bounds if bounds[:1] in "-=?+" else bounds
        if operator in syntax.REPLACE_OPERATORS and len(operands) <= 2:
            texts = [self._operand(operand, searched=True) for operand in operands[:1]]
            if texts == [""] and operator in ("/", "//"):
                texts = ['""']
            return "/".join([*texts, *(self._operand(operand) for operand in operands[1:])])
        if operator in syntax.VALUE_OPERATORS and quoted and operator[-1] != "?" and len(operands) == 1:
            return self._quoted_operand(operands[0])
        if operator in (*syntax.VALUE_OPERATORS, *syntax.PATTERN_OPERATORS) and len(operands) <= 1:
            text = "".join([self._operand(operand) for operand in operands])
            # Else ${name%} and a leading % would make ${name%%}.
            return '""' + text if operator + text[:1] in syntax.PATTERN_OPERATORS and text else text
        if operator in ("", *syntax.BARE_OPERATORS) and not operands:
            return ""
        raise RenderError(f"{operator!r} with {len(operands)} operands is not an operator of ${{...}}")

    def _operand(self, word: Word, searched: bool = False) -> str:
        """Single quotes are never used here: whether they quote depends on the operator, the place and the version."""
        parts = joined(word.parts)
        if self.posix:
            self._check_portable_pattern(parts)
        allowed = _OPERAND - frozenset("/%") if searched else _OPERAND
        return self._parts(_split(parts, allowed, False), lambda text: f'"{escaped(text)}"')

    def _quoted_operand(self, word: Word) -> str:
        """The value in "${name:-value}". Bash drops inner quotes before it expands, so names always get braces."""
        pieces = []
        for part in joined(word.parts):
            if not isinstance(part, Text):
                pieces.append(self.expansion(part, True, part))
            elif _QUOTED_OPERAND.issuperset(part.value):
                pieces.append(part.value)
            else:
                pieces.append(f'"{escaped(part.value)}"')
        return "".join(pieces)

    def arithmetic(self, expression: Word, separators: str = "") -> str:
        was_in_arithmetic, self.in_arithmetic = self.in_arithmetic, True
        parts = syntax.as_arithmetic(expression.parts)
        source = "".join([part.value if isinstance(part, Text) else "0" for part in parts])
        _check_arithmetic(source, separators)
        if any(isinstance(part, Text) and part.value.count("'") % 2 for part in parts):
            raise RenderError("an expansion cannot stand between single quotes in arithmetic")
        if not source.strip() or any(mark in source for mark in ("**", "++", "--", ",", "#", "[", "'")):
            self.needs_bash("this arithmetic")
        pieces = [
            # In a subscript, `<(` could start a process substitution.
            part.value.replace("<(", "< (").replace(">(", "> (")
            if isinstance(part, Text)
            else self.expansion(part, True, following)
            for part, following in zip(parts, [*parts[1:], None])
        ]
        self.in_arithmetic = was_in_arithmetic
        return "".join(pieces)


def is_pattern(word: Word) -> bool:
    """Whether the word has unquoted characters that may match names or stand for a home directory."""
    return not frozenset("*?[~(").isdisjoint(unquoted(word))


def _runs_commands(word: Word) -> bool:
    return any(isinstance(node, CommandSubstitution) for node in word.walk())


def _in_double_quotes(part: Part | None) -> bool:
    return isinstance(part, (Parameter, CommandSubstitution, Arithmetic)) and part.quoted


def _split(parts: list[Part], allowed: frozenset[str], regex: bool) -> list[Part]:
    """`parts`, with every unquoted character quoted unless it is `allowed` or belongs to a well-formed group."""
    result: list[Part] = []
    depth = 0
    pending: list[tuple[int, str]] = []  # A group's own characters stay quoted until the outermost one closes.
    for number, part in enumerate(parts):
        if not isinstance(part, Text) or part.quoted or allowed.issuperset(part.value):
            result.append(part)
            continue
        text = part.value
        for position, character in enumerate(text):
            before, after = text[position - 1 : position], text[position + 1 : position + 2]
            if character == "(":
                structural = regex or depth > 0 or before in syntax.EXTGLOB_MARKS
                depth += structural
            elif character == ")":
                structural = depth > 0
                depth -= structural
            elif character == "$":
                ends_regex = not after and number == len(parts) - 1
                structural = regex and (ends_regex or after in ("|", "]") or (after == ")" and depth > 0))
            else:
                structural = character == "|" and (regex or depth > 0)
            if structural:
                pending.append((len(result), character))
            result.append(Text(character, character not in allowed))
            while pending and not depth:
                place, mark = pending.pop()
                result[place] = Text(mark, False)
    return joined(result)


def _check_arithmetic(source: str, separators: str) -> None:
    """Refuse source that could end its brackets early, or start an expansion, a quotation or a comment."""
    if separators and source.count(separators) != 2:
        raise RenderError("for (( )) needs three expressions")
    if strangers := set(source) - _ARITHMETIC - set(separators):
        raise RenderError(f"arithmetic cannot hold {min(strangers)!r}")
    if not all(PLAIN.issuperset(key.replace(" ", "")) for key in source.split("'")[1::2]):
        raise RenderError("a quoted key in a subscript may hold only plain characters")
    closers = []
    for position, character in enumerate(source):
        if character in "([":
            closers.append(")" if character == "(" else "]")
        elif character in ")]" and (not closers or closers.pop() != character):
            raise RenderError("the brackets in arithmetic do not match")
        elif character == "#" and not source[position - 1 : position].isdigit():
            raise RenderError("in arithmetic, # can only follow a base")
    if closers:
        raise RenderError("the brackets in arithmetic do not match")

"""The word reader: removes quotes, and finds every expansion and substitution."""

from __future__ import annotations

from ssh_guard.shell import syntax
from ssh_guard.shell.source import END, Limits, Source
from ssh_guard.shell.syntax import joined
from ssh_guard.shell.tree import Arithmetic, CommandSubstitution, Parameter, ProcessSubstitution, Text, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ssh_guard.shell.tree import Part, Script

_WORD_ENDS = " \t\n;&|()<>" + END
_ESCAPABLE = "$`\\"
_ACTIVE = "\\'\"$`" + END
_WORD_STOPS = _WORD_ENDS + _ACTIVE
_OPERAND_STOPS = _ACTIVE + "}/<>"
_ARITHMETIC_STOPS = _ACTIVE + "()[]}?:"
_OPERATORS = (
    *syntax.VALUE_OPERATORS,
    *syntax.PATTERN_OPERATORS,
    *syntax.REPLACE_OPERATORS,
    *syntax.BARE_OPERATORS,
    ":",
)


class WordReader(Source):
    """`read_script(reader, closer)` parses the commands of a substitution, up to and including `closer`."""

    __slots__ = ("read_script",)

    def __init__(self, text: str, limits: Limits, read_script: Callable[[WordReader, str], Script]) -> None:
        super().__init__(text, limits)
        self.read_script = read_script

    def nested(self, text: str) -> WordReader:
        return WordReader(text, self.limits, self.read_script)

    def at_word(self) -> bool:
        character = self.peek()
        return character not in _WORD_ENDS or (character in "<>" and self.sees(character + "("))

    def word(self, regex: bool = False) -> Word:
        """The word at the cursor, which may be empty. After `=~`, a `|` and any group belong to it."""
        parts: list[Part] = []
        groups = 0
        while True:
            character = self.peek()
            if character not in _WORD_STOPS:
                parts.append(Text(self.take_run(_WORD_STOPS), False))
            elif character == END:
                if groups:
                    raise self.unclosed(")")
                break
            elif not self._unquoted_part(character, parts):
                if character == "(" and (groups or regex or _opens_extglob(parts)):
                    groups += 1
                elif character == ")" and groups:
                    groups -= 1
                elif not groups and not (regex and character == "|"):
                    break
                self.position += 1
                parts.append(Text(character, False))
        return Word(joined(parts))

    def document(self) -> list[Part]:
        """All of the text, as the body of a here-document whose delimiter is not quoted."""
        return joined(self._quoted_parts(END)) or [Text("")]

    def double_parentheses(self) -> Word | None:
        """The expression of a `(( ))` at the cursor. None, with the cursor unmoved, if these are two subshells."""
        start = self.position
        if not self.take("(("):
            return None
        expression = self.arithmetic(")")
        if self.take("))"):
            return expression
        self.limits.reread(self.position - start)
        self.position = start
        return None

    def subscript(self) -> Word | None:
        if not self.take("["):
            return None
        expression = self.arithmetic("]")
        self.position += 1
        return expression

    def arithmetic(self, closers: str) -> Word:
        """Arithmetic source, up to one of `closers` that is not paired within it."""
        parts: list[Part] = []
        pair = {")": "()", "]": "[]"}.get(closers, "?:")
        unpaired = 0
        while (character := self.peek()) not in closers or (unpaired and character != "}"):
            if character == END:
                raise self.unclosed(closers[-1])
            if character == "'":
                parts += self._literal_single_quotes()
            elif self.take('"') or self.take('$"'):
                parts += self._quoted_parts('"')
            elif self.take("$'"):
                parts.append(self._rescanned_ansi_c())
            elif not self._quoted_part(character, parts, _ESCAPABLE + '"'):
                if character in pair:
                    unpaired = unpaired + 1 if character == pair[0] else max(0, unpaired - 1)
                parts.append(Text(self.take_run(_ARITHMETIC_STOPS)))
        return Word(syntax.as_arithmetic(parts))

    def _unquoted_part(self, character: str, parts: list[Part]) -> bool:
        """Add the quoting or expansion that starts with `character`, if one does."""
        if character == "'":
            self.position += 1
            parts.append(Text(self.take_through("'")))
        elif character == "\\":
            escaped = self.text[self.position + 1]
            self.position += 1 if escaped == END else 2
            parts.append(Text("\\" if escaped == END else escaped))
        elif character in '"$' and (self.take('"') or self.take('$"')):
            parts += self._quoted_parts('"') or [Text("")]
        elif character == "$":
            parts.append(Text(self._ansi_c()) if self.take("$'") else self._dollar(False))
        elif character == "`":
            parts.append(CommandSubstitution(self._backquoted(_ESCAPABLE), False))
        elif character in "<>" and self.take(character + "("):
            parts.append(ProcessSubstitution(character, self._substituted(")")))
        else:
            return False
        return True

    def _quoted_part(self, character: str, parts: list[Part], escapable: str) -> bool:
        """The same between double quotes, where a backslash escapes only some characters."""
        if character == "$":
            parts.append(self._dollar(True))
        elif character == "`":
            parts.append(CommandSubstitution(self._backquoted(_ESCAPABLE)))
        elif character == "\\":
            parts.append(Text(self._escaped(escapable)))
        else:
            return False
        return True

    def _quoted_parts(self, closer: str) -> list[Part]:
        parts: list[Part] = []
        escapable = _ESCAPABLE + closer.strip(END)
        stops = escapable + END
        while (character := self.peek()) != closer:
            if character == END:
                raise self.unclosed(closer)
            if character == "`":  # Only directly between double quotes does \" count inside backquotes.
                parts.append(CommandSubstitution(self._backquoted(escapable)))
            elif not self._quoted_part(character, parts, escapable):
                parts.append(Text(self.take_run(stops)))
        self.position += 1
        return parts

    def _escaped(self, escapable: str) -> str:
        """Take a backslash and the character after it. The backslash stays unless that one is `escapable`."""
        escaped = self.text[self.position + 1].strip(END)
        self.position += 1 + len(escaped)
        return escaped if escaped and escaped in escapable else "\\" + escaped

    def _raw_until(self, closer: str, escapable: str) -> str:
        pieces = []
        while (character := self.text[self.position]) != closer:
            if character == END:
                raise self.unclosed(closer)
            if closer == "`" and self.peek() != character:
                continue
            pieces.append(self._escaped(escapable) if character == "\\" else self.take_run(closer + "\\" + END))
        self.position += 1
        return "".join(pieces)

    def _ansi_c(self) -> str:
        from ssh_guard.shell.escapes import decode

        return decode(self._raw_until("'", ""))

    def _rescanned_ansi_c(self) -> Text:
        """A `$'...'` in a place where some versions of bash read its value as source again."""
        value = self._ansi_c()
        if any(character in value for character in _ACTIVE + "}"):
            raise self.error("the meaning of this $'...' depends on the version of bash")
        return Text(value)

    def _literal_single_quotes(self) -> list[Part]:
        """Single quotes that hide a closing bracket, but stay in the value and do not stop substitutions."""
        self.position += 1
        return self.nested("'" + self.take_through("'").replace('"', "") + "'").document()

    def _backquoted(self, escapable: str) -> Script:
        self.position += 1
        return self.nested(self._raw_until("`", escapable))._substituted(END)

    def _substituted(self, closer: str) -> Script:
        self.limits.descend()
        body = self.read_script(self, closer)
        self.limits.depth -= 1
        return body

    def _dollar(self, quoted: bool) -> Part:
        self.position += 1
        character = self.peek()
        if character in syntax.DIGITS or character in syntax.SPECIAL_PARAMETERS:
            self.position += 1
            return Parameter(character, quoted)
        if character in syntax.NAME_CHARACTERS:
            return Parameter(self.take_all(syntax.NAME_CHARACTERS), quoted)
        if character not in "{[(":
            return Text("$", quoted)
        self.limits.descend()
        part: Part
        if self.take("{"):
            part = self._parameter(quoted)
        elif (expression := self.subscript() or self.double_parentheses()) is not None:
            part = Arithmetic(expression, quoted)
        else:
            self.take("(")
            part = CommandSubstitution(self.read_script(self, ")"), quoted)
        self.limits.depth -= 1
        return part

    def _parameter(self, quoted: bool) -> Parameter:
        start = self.position
        prefix = self.take_one_of(("#", "!"))
        name = self._parameter_name()
        if prefix and (not name or (name in "-?#" and self.peek() != "}")):
            # In ${#} and ${#-1}, what looked like a prefix is the name.
            self.position = start
            prefix, name = "", self._parameter_name()
        subscript = self.subscript() if syntax.is_name(name) else None
        operator = self.take_one_of(_OPERATORS)
        operands = self._operands(operator, quoted) if name else []
        if not name or not self.take("}"):
            raise self.unclosed("}") if self.peek() == END else self.error("bad substitution")
        return Parameter(name, quoted, prefix, subscript, operator, operands)

    def _parameter_name(self) -> str:
        character = self.peek()
        if character in syntax.SPECIAL_PARAMETERS:
            self.position += 1
            return character
        return self.take_all(syntax.DIGITS if character in syntax.DIGITS else syntax.NAME_CHARACTERS)

    def _operands(self, operator: str, quoted: bool) -> list[Word]:
        if operator == ":":
            offset = self.arithmetic(":}")
            return [offset, self.arithmetic("}")] if self.take(":") else [offset]
        if not operator or operator in syntax.BARE_OPERATORS or self.peek() == "}":
            return []
        if operator in syntax.REPLACE_OPERATORS:
            slash: list[Part] = [Text("/", False)] if operator == "//" and self.take("/") else []
            pattern = self._operand("/}", slash)
            return [pattern, self._operand("}", [])] if self.take("/") else [pattern]
        # Double quotes around the whole do not reach into a pattern, or into the message of ${name:?message}.
        if quoted and operator in syntax.VALUE_OPERATORS and operator[-1] != "?":
            return [self._quoted_operand()]
        return [self._operand("}", [])]

    def _operand(self, closers: str, parts: list[Part]) -> Word:
        while (character := self.peek()) not in closers and character != END:
            if not self._unquoted_part(character, parts):
                parts.append(Text(self.take_run(_OPERAND_STOPS), False))
        return Word(joined(parts))

    def _at_split_expansion(self) -> bool:
        """Whether a `$` here meets a bracket once the quotes and backslashes between them are dropped."""
        start = self.position
        found = self.take("$") and self.take_all('"\\') != "" and self.peek() in "({["
        self.position = start
        return found

    def _quoted_operand(self) -> Word:
        parts: list[Part] = []
        inner_quotes = False
        while (character := self.peek()) != END and (inner_quotes or character != "}"):
            if self.take('"') or (not inner_quotes and self.take('$"')):
                inner_quotes = not inner_quotes
            elif inner_quotes and self._at_split_expansion():
                raise self.error("bash would join this $ to what follows the quote")
            elif inner_quotes and character == "\\":
                parts.append(Text(self._escaped("")[-1]))
            elif not inner_quotes and character == "'":
                parts += self._literal_single_quotes()
            elif not inner_quotes and self.take("$'"):
                parts.append(self._rescanned_ansi_c())
            elif not self._quoted_part(character, parts, _ESCAPABLE + '"}'):
                parts.append(Text(self.take_run(_OPERAND_STOPS)))
        return Word(joined(parts) or [Text("")])


def _opens_extglob(parts: list[Part]) -> bool:
    last = parts[-1] if parts else None
    return isinstance(last, Text) and not last.quoted and last.value.endswith(syntax.EXTGLOB_MARKS)

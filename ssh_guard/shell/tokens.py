"""Text to the tokens of bashlex's grammar.

bashlex's own tokenizer cannot be used: it never yields the tokens of `[[`, `((` and `time`, does not know quoted
here-documents or arrays, and guesses where a substitution ends. Here the word reader decides where each word ends.
"""

from __future__ import annotations

from ssh_guard.shell import syntax
from ssh_guard.shell.grammar import Token
from ssh_guard.shell.source import END
from ssh_guard.shell.syntax import bare, joined
from ssh_guard.shell.tree import ArrayWord, Assignment, Text, Word
from ssh_guard.shell.words import WordReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# In both tables the longest come first.
_REDIRECTIONS = {
    "<<<": "LESS_LESS_LESS",
    "<<-": "LESS_LESS_MINUS",
    "&>>": "AND_GREATER_GREATER",
    "<<": "LESS_LESS",
    "<&": "LESS_AND",
    "<>": "LESS_GREATER",
    ">>": "GREATER_GREATER",
    ">&": "GREATER_AND",
    ">|": "GREATER_BAR",
    "&>": "AND_GREATER",
    "<": "LESS",
    ">": "GREATER",
}
_CONTROLS = {
    ";;&": "SEMI_SEMI_AND",
    ";;": "SEMI_SEMI",
    ";&": "SEMI_AND",
    "&&": "AND_AND",
    "||": "OR_OR",
    "|&": "BAR_AND",
    ";": "SEMICOLON",
    "&": "AMPERSAND",
    "|": "BAR",
    "(": "LEFT_PAREN",
    ")": "RIGHT_PAREN",
}
_OPERATORS = (*_REDIRECTIONS, *_CONTROLS)
_OPENERS = ("(", "{", "case", "for", "if", "select", "until", "while")
_CLOSERS = (")", "}", "done", "esac", "fi")

# Where in a command the next word stands: keywords count only at its start, assignments also in its prefix.
_START, _AFTER_PIPE, _PREFIX, _ARGUMENTS, _ARRAY_ARGUMENTS = range(5)


class Tokenizer:
    """The tokens of one script: up to the end of the text, or to the `)` that closes a substitution."""

    __slots__ = ("closer", "documents", "open_levels", "place", "reader")

    def __init__(self, reader: WordReader, closer: str) -> None:
        self.reader = reader
        self.closer = closer
        self.place = _START
        self.open_levels: list[str] = []
        self.documents: list[tuple[Word, str, bool, bool]] = []  # Here-documents that start at the next newline.

    def tokens(self) -> Iterator[Token]:
        reader = self.reader
        self._skip_lines()
        empty = True
        while (character := self._skip_blanks()) != END and (character != self.closer or self.open_levels):
            empty = False
            if character == "\n":
                self._skip_lines()
                self.place = _AFTER_PIPE if self.place == _AFTER_PIPE else _START
                yield Token("NEWLINE", "\n")
            elif reader.at_word():
                yield from self._word()
            else:
                yield from self._operator()
        if character != self.closer:
            raise reader.unclosed(self.closer)
        if self.documents and self.closer != END:
            raise reader.error("a here-document must end inside the substitution that it starts in")
        self._read_documents()
        reader.position += 1
        if not empty:
            yield Token("NEWLINE", "\n")
        yield Token("$end", "")

    def _skip_blanks(self) -> str:
        """Move past blanks and a comment, and return the character that follows."""
        reader = self.reader
        while (character := reader.peek()) in " \t":
            reader.position += 1
        if character == "#":
            reader.take_line()
            return reader.peek()
        return character

    def _skip_lines(self) -> None:
        while self._skip_blanks() == "\n":
            self.reader.position += 1
            self._read_documents()

    def _take_keyword(self, keyword: str) -> bool:
        self._skip_blanks()
        start = self.reader.position
        if self.reader.take(keyword) and not self.reader.at_word():
            return True
        self.reader.position = start
        return False

    def _required_word(self, purpose: str) -> Word:
        self._skip_blanks()
        if not self.reader.at_word():
            raise self.reader.error(f"{purpose} is missing")
        return self.reader.word()

    def _track_nesting(self, text: str) -> None:
        if text in ("do", "{") and self.open_levels[-1:] in (["for"], ["select"]):
            self.open_levels[-1] = text  # The loop's body, whose end is the loop's.
        elif text in _OPENERS or text == "elif":  # An `elif` nests in the tree. Its `fi` closes it too.
            self.open_levels.append(text)
            self.reader.limits.descend()
        elif text in _CLOSERS:
            while self.open_levels:
                self.reader.limits.depth -= 1
                if self.open_levels.pop() != "elif":
                    break

    def _operator(self) -> Iterator[Token]:
        if self.place <= _AFTER_PIPE and (expression := self.reader.double_parentheses()):
            self.place = _START
            yield Token("ARITH_CMD", expression)
            return
        operator = self.reader.take_one_of(_OPERATORS)
        if operator in _REDIRECTIONS:
            yield from self._redirection(operator)
            return
        self._track_nesting(operator)
        self.place = _AFTER_PIPE if operator in ("|", "|&") else _START
        yield Token(_CONTROLS[operator], operator)
        if operator in (";;", ";&", ";;&"):
            yield from self._patterns()

    def _word(self) -> Iterator[Token]:
        reader = self.reader
        if self.place <= _AFTER_PIPE and reader.take("!("):
            reader.position -= 1  # A negated subshell, not a pattern.
            yield Token("BANG", "!")
            return
        word = self._assignment_or_word() if self.place <= _PREFIX else reader.word()
        if isinstance(word, Assignment):
            self.place = _PREFIX
            yield Token("ASSIGNMENT_WORD", word)
            return
        text = bare(word)
        following = reader.peek()
        if following in "<>" and syntax.is_descriptor(text):
            yield Token("NUMBER" if text.isdigit() else "REDIR_WORD", text)
        elif text in syntax.RESERVED_WORDS and self.place <= (_START if text == "time" else _AFTER_PIPE):
            yield from self._keyword(text)
        else:
            if self.place <= _PREFIX:
                self.place = _ARRAY_ARGUMENTS if text in syntax.ARRAY_COMMANDS else _ARGUMENTS
            elif self.place == _ARRAY_ARGUMENTS and text.endswith("=") and reader.take("("):
                word = Word([*word.parts, ArrayWord(self._array())])
            yield Token("WORD", word)

    def _assignment_or_word(self) -> Assignment | Word:
        reader = self.reader
        start = reader.position
        name = reader.take_all(syntax.NAME_CHARACTERS)
        if syntax.is_name(name) and reader.peek() in "[+=":
            subscript = reader.subscript()
            if operator := reader.take_one_of(("=", "+=")):
                value = self._array() if reader.take("(") else reader.word()
                return Assignment(name, value, subscript, operator == "+=")
            if subscript:  # Here bash lets brackets hold blanks and operators, even if no `=` follows.
                return Word(joined([Text(name + "[", False), *subscript.parts, Text("]", False), *reader.word().parts]))
        reader.position = start
        return reader.word()

    def _array(self) -> list[Word]:
        elements = []
        self._skip_lines()
        while not self.reader.take(")"):
            elements.append(self._required_word("the closing ) of an array"))
            self._skip_lines()
        if self.reader.at_word():
            raise self.reader.error("text follows the closing ) of an array")
        return elements

    def _keyword(self, keyword: str) -> Iterator[Token]:
        reader = self.reader
        self._track_nesting(keyword)
        self.place = _START
        yield Token(syntax.RESERVED_WORDS[keyword], keyword)
        if keyword in ("for", "select"):
            yield from self._loop_header()
        elif keyword == "case":
            yield Token("WORD", self._required_word("the word after `case`"))
            self._skip_lines()
            if not self._take_keyword("in"):
                raise reader.error("the `in` of a `case` is missing")
            yield Token("IN", "in")
            yield from self._patterns()
        elif keyword == "function":
            yield Token("WORD", self._required_word("the function's name"))
        elif keyword == "coproc":
            yield from self._coprocess_name()
        elif keyword == "[[":
            yield Token("COND_CMD", self._condition())
            yield Token("COND_END", "]]")
        elif keyword in ("time", "!"):
            if keyword == "time":
                if self._take_keyword("-p"):
                    yield Token("TIMEOPT", "-p")
                self._take_keyword("--")
            if self._skip_blanks() in ";\n" + self.closer:
                yield Token("SEMICOLON", ";")  # The grammar spends one terminator on the missing command.

    def _loop_header(self) -> Iterator[Token]:
        self._skip_blanks()
        if header := self.reader.double_parentheses():
            yield Token("ARITH_FOR_EXPRS", header)
            return
        yield Token("WORD", self._required_word("the loop's variable"))
        self._skip_lines()
        if self._take_keyword("in"):
            self.place = _ARGUMENTS
            yield Token("IN", "in")

    def _coprocess_name(self) -> Iterator[Token]:
        """The word after `coproc` is a name only if a compound command follows it."""
        reader = self.reader
        self._skip_blanks()
        start = reader.position
        name = reader.take_all(syntax.NAME_CHARACTERS)
        if name and name not in syntax.RESERVED_WORDS and not reader.at_word():
            compound = self._skip_blanks() == "("
            end = reader.position
            if compound or any(self._take_keyword(opener) for opener in (*_OPENERS, "[[")):
                reader.position = end
                yield Token("WORD", Word([Text(name, False)]))
                return
        reader.position = start

    def _patterns(self) -> Iterator[Token]:
        """The `a | b)` that starts an item of a `case`, or its `esac`."""
        reader = self.reader
        self._skip_lines()
        if self._take_keyword("esac"):
            yield from self._keyword("esac")
            return
        reader.take("(")
        while True:
            yield Token("WORD", self._required_word("a pattern or `esac`"))
            self._skip_blanks()
            if not reader.take("|"):
                break
            yield Token("BAR", "|")
        if not reader.take(")"):
            raise reader.unclosed(")")
        yield Token("RIGHT_PAREN", ")")

    def _condition(self) -> list[Word]:
        from ssh_guard.shell.conditions import structure

        reader = self.reader
        words: list[Word] = []
        while True:
            self._skip_lines()
            if self._take_keyword("]]"):
                break
            previous = bare(words[-1]) if words else ""
            if previous == "=~" and (reader.peek() in "(|" or reader.at_word()):
                words.append(reader.word(regex=True))
            elif previous not in ("=", "==", "!=") and reader.take("!("):
                words += [Word([Text("!", False)]), Word([Text("(", False)])]
            elif reader.at_word():
                words.append(reader.word())
            elif operator := reader.take_one_of(("&&", "||", "(", ")", "<", ">")):
                words.append(Word([Text(operator, False)]))
            else:
                raise reader.unclosed("]]")
        if structure(words) is None:
            raise reader.error("the expression in [[ ]] is not valid")
        return words

    def _redirection(self, operator: str) -> Iterator[Token]:
        reader = self.reader
        self.place = max(self.place, _PREFIX)
        yield Token(_REDIRECTIONS[operator], operator)
        self._skip_blanks()
        if operator in ("<&", ">&") and reader.take("-"):
            yield Token("DASH", Word([Text("-", False)]))
            return
        start = reader.position
        target = self._required_word(f"the word after `{operator}`")
        if operator in ("<<", "<<-"):
            spelling = reader.text[start : reader.position].replace("\\\n", "")
            unquoted = spelling.translate({ord(quote): None for quote in "'\"\\"})
            delimiter = unquoted if target.text is None else target.text
            target = Word([])
            self.documents.append((target, delimiter, unquoted != spelling, operator == "<<-"))
        yield Token("WORD", target)

    def _read_documents(self) -> None:
        for body, delimiter, quoted, strip_tabs in self.documents:
            text = self._document_text(delimiter, quoted, strip_tabs)
            body.parts += [Text(text)] if quoted else self.reader.nested(text).document()
        self.documents.clear()

    def _document_text(self, delimiter: str, quoted: bool, strip_tabs: bool) -> str:
        reader = self.reader
        text = reader.text
        in_substitution = self.closer == ")"
        lines = []
        while text[reader.position] != END:
            line = reader.take_line()
            if not quoted and line.endswith("\\"):
                line = self._continued(line)
            if strip_tabs and line != delimiter:
                line = line.lstrip("\t")
            if in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                reader.position -= len(line) - len(delimiter)  # Bash accepts `EOF)`.
                break
            reader.position += text[reader.position] == "\n"
            if line == delimiter:
                break
            lines.append(line)
        return "\n".join([*lines, ""])

    def _continued(self, line: str) -> str:
        """A line of a here-document, with those that backslashes join to it."""
        reader = self.reader
        pieces = []
        while (len(line) - len(line.rstrip("\\"))) % 2 and reader.text[reader.position] == "\n":
            pieces.append(line[:-1])
            reader.position += 1
            line = reader.take_line()
        return "".join([*pieces, line])

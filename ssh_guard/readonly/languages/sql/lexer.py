"""Splits SQL into statements and tokens, and refuses text that a client, a server or sqlglot could split differently.

sqlglot never sees the text itself, only these tokens, without comments and with the strings emptied.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ssh_guard.readonly.verdict import UNKNOWN, Objection

Dialect = Literal["postgres", "mysql", "sqlite", "clickhouse"]
Kind = Literal["word", "quoted", "string", "number", "symbol", "end", "command"]

# Control characters end a comment for some readers only. In some encodings, a character swallows the next byte.
_TREACHEROUS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|[^\x00-\x7f][\\`]")
# As a range, all that is not ASCII takes `re` 4 ms to compile, each time that it is named.
_LETTER = r"[A-Za-z_]|[^\x00-\x7f]"
_WORD = re.compile(rf"(?:{_LETTER})(?:{_LETTER}|[0-9$])*")
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_DOLLAR_QUOTE = re.compile(rf"\$(?:(?:{_LETTER})(?:{_LETTER}|[0-9])*)?\$")
_LINE_COMMENT = re.compile("--")
_MYSQL_LINE_COMMENT = re.compile(r"#|--(?![^ \t\r\n])")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_SQLITE_TERMINATOR = re.compile(r"^[ \t]*(?:go|/)[ \t\r]*(?:$|--|/\*)", re.IGNORECASE | re.MULTILINE)
_SYMBOLS = {
    "postgres": "()[],.+-*/%<>=!~^&|@#?:",
    "mysql": "(),.+-*/%<>=!~^&|@:",
    "sqlite": "(),.+-*/%<>=!~&|",
    "clickhouse": "()[],.+-*/%<>=!|?:",
}
_NAME_QUOTES = {"postgres": '"', "mysql": '`"', "sqlite": '"`[', "clickhouse": '"`'}


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """A keyword in lower case, or a symbol. What is quoted keeps its quotes, and so equals neither."""
        return self.text.lower()

    @property
    def name(self) -> str:
        """What it names, if it can name anything."""
        return {"word": self.key, "quoted": self.key[1:-1]}.get(self.kind, "")


def split(script: str, dialect: Dialect) -> Iterator[list[Token]]:
    """Each statement without its terminator. A command to the client is one token."""
    tokens: list[Token] = []
    for token in _Lexer(script, dialect).tokens():
        if token.kind == "command" and tokens:
            raise _unclear(f"the client's command `{token.text[:40]}` stands inside a statement", "End that with `;`.")
        if token.kind != "end":
            tokens.append(token)
        if tokens and token.kind in ("end", "command"):
            yield tokens
            tokens = []
    if tokens:
        yield tokens


class _Lexer:
    def __init__(self, script: str, dialect: Dialect) -> None:
        self.script = script
        self.dialect = dialect

    def tokens(self) -> Iterator[Token]:
        script, position = self.script, 0
        if found := _TREACHEROUS.search(script):
            raise _unclear(f"it holds {found[0]!r}")
        if self.dialect == "sqlite" and _SQLITE_TERMINATOR.search(script):
            raise _unclear("sqlite3 ends a statement at a line that holds only `go` or `/`", "End it with `;`.")
        while position < len(script):
            if script[position] in " \t\r\n":
                position += 1
            elif end := self._comment_end(position):
                position = end
            else:
                kind, end = self._token(position)
                yield Token(kind, script[position:end], position)
                position = end

    def _comment_end(self, start: int) -> int:
        script, is_mysql = self.script, self.dialect == "mysql"
        if script.startswith("/*", start):
            end = self._block_comment_end(start)
        elif (_MYSQL_LINE_COMMENT if is_mysql else _LINE_COMMENT).match(script, start):
            end = self._line_end(start)
        else:
            return 0
        if is_mysql and "\\" in script[start:end]:
            raise _unclear("mysql may take a backslash in a comment for a command", "Leave the comment out.")
        return end

    def _block_comment_end(self, start: int) -> int:
        if self.dialect == "mysql" and self.script.startswith(("!", "M!", "m!", "+"), start + 2):
            raise _unclear("the server runs what stands in `/*! */` and `/*+ */`", "Leave the comment out.")
        mark = _COMMENT_MARK.search(self.script, start + 2)
        if not mark or mark[0] != "*/" or self.script[start + 2] == "/":
            raise _unclear("a comment is nested or not closed", "Leave the comment out.")
        return mark.end()

    def _token(self, start: int) -> tuple[Kind, int]:
        script, dialect = self.script, self.dialect
        character = script[start]
        if character == ";":
            return "end", start + 1
        if character == "\\" and dialect != "sqlite":
            return self._backslash(start)
        if character == "." and dialect == "sqlite" and script[start - 1 : start] in "\n":
            return "command", self._line_end(start)
        if character == "'":
            return "string", self._quote_end(start)
        if character in _NAME_QUOTES[dialect]:
            return self._quoted_name(start)
        if dialect == "postgres" and (tag := _DOLLAR_QUOTE.match(script, start)):
            return "string", self._after(tag[0], tag.end())
        if word := _WORD.match(script, start):
            self._check_word(word[0])
            return "word", word.end()
        if number := _NUMBER.match(script, start):
            if _WORD.match(script, number.end()):
                raise _unclear(f"a word follows the number `{number[0][:40]}` without a space")
            return "number", number.end()
        return "symbol", self._symbol_end(start)

    def _backslash(self, start: int) -> tuple[Kind, int]:
        if self.dialect == "postgres":
            end = self._line_end(start)
            return "end" if self.script[start:end].rstrip() == "\\g" else "command", end
        return "end" if self.script.startswith(("\\g", "\\G"), start) else "command", start + 2

    def _quoted_name(self, start: int) -> tuple[Kind, int]:
        end = self._after("]", start) if self.script[start] == "[" else self._quote_end(start)
        text = self.script[start:end]
        if "\\" in text or "\n" in text:
            if (self.dialect, text[0]) not in (("mysql", '"'), ("sqlite", '"')):
                raise _unclear(f"the name {text[:40]} holds a backslash or a line break")
            return "string", end
        return "quoted", end

    def _quote_end(self, start: int) -> int:
        """Whether a backslash escapes depends on the server's settings, so it must make no difference."""
        quote, end = self.script[start], start
        while self.script.startswith(quote, end):
            opened, end = end, self._after(quote, end + 1)
            content = self.script[opened + 1 : end - 1]
            if self.dialect != "sqlite" and (len(content) - len(content.rstrip("\\"))) % 2:
                raise _unclear("a backslash stands before a quote", "Double the quote instead: `'it''s'`.")
        return end

    def _check_word(self, word: str) -> None:
        if self.dialect == "postgres":
            is_clear = word.lower() != "uescape"
        elif self.dialect == "clickhouse":
            is_clear = word.isascii() and "$" not in word  # It knows typographic quotes.
        else:
            # To a server that reads Latin-1, the byte A0 is a space.
            is_clear = word.count("$") < 2 and not re.search(rb"\xa0[A-Za-z]", word.encode(errors="replace"))
        if not is_clear:
            raise _unclear(f"not every server reads `{word[:40]}` as one name", "Quote the name.")

    def _symbol_end(self, start: int) -> int:
        character, following = self.script[start], self.script[start + 1 : start + 2]
        if character + following == "::":
            return start + 2
        if self.dialect == "postgres" and character == ":" and (_WORD.match(following) or following in ("'", '"')):
            raise _unclear("psql would put a variable's value after the `:`", "Write the value out.")
        if character not in _SYMBOLS[self.dialect] or character + following == "//":
            raise _unclear(f"`{character}` stands outside a string")
        return start + 1

    def _after(self, closer: str, position: int) -> int:
        found = self.script.find(closer, position)
        if found < 0:
            raise _unclear(f"a closing {closer[:40]} is missing")
        return found + len(closer)

    def _line_end(self, position: int) -> int:
        end = self.script.find("\n", position)
        return len(self.script) if end < 0 else end


def _unclear(problem: str, hint: str = "") -> Objection:
    return Objection(UNKNOWN, f"the SQL cannot be judged: {problem}", hint)

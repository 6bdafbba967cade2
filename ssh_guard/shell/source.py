"""A place in shell text, and the limits on reading it."""

from __future__ import annotations

from ssh_guard.shell.errors import LimitError, ParseError
from ssh_guard.shell.syntax import MAX_DEPTH, TOO_DEEP

END = "\0"  # No command may hold it, so it can mark the end of the text.


class Limits:
    """Shared by a command and all that is nested in it."""

    __slots__ = ("depth", "rereadable")

    def __init__(self, length: int) -> None:
        self.depth = 0
        self.rereadable = 2 * length + 10_000

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > MAX_DEPTH:
            raise LimitError(TOO_DEEP)

    def reread(self, length: int) -> None:
        """`((` is read again if it proves not to be arithmetic. Nested, that would take exponential time."""
        self.rereadable -= length
        if self.rereadable < 0:
            raise LimitError("too many nested subshells start with `((`; write them as `( (`")


class Source:
    """A cursor. `peek`, `take` and `take_all` skip backslash-newline, which bash allows even inside an operator."""

    __slots__ = ("limits", "position", "text")

    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text + END
        self.position = 0
        self.limits = limits

    def peek(self) -> str:
        character = self.text[self.position]
        while character == "\\" and self.text[self.position + 1] == "\n":
            self.position += 2
            character = self.text[self.position]
        return character

    def take(self, expected: str) -> bool:
        start = self.position
        for character in expected:
            if self.peek() != character:
                self.position = start
                return False
            self.position += 1
        return True

    def sees(self, expected: str) -> bool:
        start = self.position
        found = self.take(expected)
        self.position = start
        return found

    def take_one_of(self, choices: tuple[str, ...]) -> str:
        first = self.peek()
        for choice in choices:
            if choice[0] == first and self.take(choice):
                return choice
        return ""

    def take_all(self, characters: str) -> str:
        text, taken = self.text, ""
        while self.peek() in characters:
            start = end = self.position
            while text[end] in characters:
                end += 1
            taken += text[start:end]
            self.position = end
        return taken

    def take_run(self, stops: str) -> str:
        """The next character, and those after it up to one of `stops`, which must include `END`."""
        text, start = self.text, self.position
        end = start + 1
        while text[end] not in stops:
            end += 1
        self.position = end
        return text[start:end]

    def take_through(self, closer: str) -> str:
        """The text before the next `closer`, exactly as written."""
        start = self.position
        end = self.text.find(closer, start)
        if end < 0:
            raise self.unclosed(closer)
        self.position = end + 1
        return self.text[start:end]

    def take_line(self) -> str:
        """The rest of the line, exactly as written. Its newline is left."""
        start = self.position
        end = self.text.find("\n", start)
        self.position = end if end >= 0 else len(self.text) - 1
        return self.text[start : self.position]

    def error(self, problem: str) -> ParseError:
        context = self.text[max(0, self.position - 30) : self.position + 10].rstrip(END).strip()
        return ParseError(f"{problem}, near {context!r}")

    def unclosed(self, closer: str) -> ParseError:
        return self.error(f"the closing {closer} is missing")

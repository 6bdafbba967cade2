"""From a terminal's bytes to its rows. pyte gets only the sequences that it reads rightly and that move text."""

import codecs
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import pyte
from pyte.screens import wcwidth

HISTORY_ROWS = 5000
SWITCH = r"\x1b\[\?(?:1049|1047|47)([hl])"
_TOKEN = re.compile(
    rf"(?P<switch>{SWITCH})"
    r"|(?P<unfinished>(?:\x1b[]PX^_k][^\x07\x18\x1a\x1b]*|\x1b\[[0-?]{0,256}[ -/]{0,4}|\x1b[ -/]{0,4})\Z)"
    r"|(?P<kept>\x1b\[[0-9;]{0,32}[@A-HJ-MPSTXa-fgr`]|\x1b\[(?:4|\?[67])[hl]|\x1b[78DEHM])"
    r"|(?P<save>\x1b\[[su])|(?P<reset>\x1bc)"
    r"|\x1b[]PX^_k][^\x07\x18\x1a\x1b]*\x07?|\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?"
    r"|(?P<text>[^\x1b]+)"
)
_UNDRAWN = re.compile(r"[\x00-\x07\x0e-\x1f\x7f-\x9f]")
# A key in a row's cells, so that the mark moves with the row.
_WRAPS = -1


@dataclass(frozen=True)
class Row:
    """`wraps` if the terminal continued it in the next row. `is_full` if a program may have done so itself."""

    text: str
    wraps: bool = False
    is_full: bool = False


class Emulator:
    def __init__(self, lines: int, columns: int) -> None:
        self.history: deque[Row] = deque(maxlen=HISTORY_ROWS)
        self._main = self._screen = _Screen(lines, columns, self.history)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    @property
    def is_alternate(self) -> bool:
        return self._screen is not self._main

    @property
    def lost_start(self) -> bool:
        """The first row may be the middle of a line."""
        return self._main.lost_start

    @property
    def before_cursor(self) -> str:
        cursor = self._screen.cursor
        return "".join(self._screen.buffer[cursor.y][x].data for x in range(cursor.x))

    def rows(self, *, main: bool = False) -> list[Row]:
        screen = self._main if main else self._screen
        return [screen.row(y) for y in range(screen.lines)]

    def feed(self, data: bytes) -> None:
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        for token in _TOKEN.finditer(text):
            if token["text"]:
                self._screen.stream.feed(_UNDRAWN.sub("", token[0]))
            elif token["kept"]:
                with suppress(Exception):  # pyte fails on odd parameters, and must not end the person's shell.
                    self._screen.stream.feed(token[0])
            elif token["save"]:
                self._screen.stream.feed("\x1b7" if token[0].endswith("s") else "\x1b8")
            elif token["switch"]:
                self._switch(alternate=token[0].endswith("h"))
            elif token["reset"]:
                self.restart(alternate=False, lost_start=False)
            elif token["unfinished"]:
                self._unfinished = token[0][:300]

    def restart(self, *, alternate: bool, lost_start: bool) -> None:
        self.history.clear()
        self._unfinished = ""
        self._main = self._screen = _Screen(self._screen.lines, self._screen.columns, self.history)
        self._switch(alternate=alternate)
        self._screen.lost_start = lost_start and not alternate

    def resize(self, lines: int, columns: int) -> None:
        """Lines are wrapped anew: pyte would cut their middle out, and a secret would no longer be recognised."""
        old, was_alternate = self._main, self.is_alternate
        if (lines, columns) == (old.lines, old.columns):
            return
        rows = self.rows(main=True)
        last = max([old.cursor.y, *(y for y, row in enumerate(rows) if row.text)])
        if last == old.cursor.y:
            rows[last] = Row(rows[last].text.ljust(old.cursor.x))
        self._main = self._screen = _Screen(lines, columns, self.history)
        self._main.lost_start = old.lost_start
        for y, row in enumerate(rows[: last + 1]):
            self._main.stream.feed(row.text + ("" if row.wraps or row.is_full or y == last else "\r\n"))
        self._switch(alternate=was_alternate)  # Its program draws it again.

    def _switch(self, *, alternate: bool) -> None:
        self._screen = _Screen(self._main.lines, self._main.columns, deque(maxlen=0)) if alternate else self._main


class _Stream(pyte.Stream):
    csi: ClassVar[dict[str, str]] = pyte.Stream.csi | {  # type: ignore[misc]
        "S": "scroll_up",
        "T": "scroll_down",
        "b": "repeat",
        "`": "cursor_to_column",
    }


class _Screen(pyte.Screen):
    def __init__(self, lines: int, columns: int, history: deque[Row]) -> None:
        super().__init__(columns, lines)
        self.lost_start = False
        self._history = history
        self._is_drawing = False
        self._last = ""
        self.stream = _Stream(self)

    def row(self, y: int) -> Row:
        cells = self.buffer[y]
        width = min(max(cells, default=-1) + 1, self.columns)
        text = "".join([cells[x].data for x in range(width)])
        if _WRAPS in cells:
            return Row(text, wraps=True)
        # The last cell may hold the space between a name and its value, or be left by a wide character.
        is_full = any(cells[self.columns - back].data != " " for back in (1, 2))
        return Row(text.rstrip(" ") + " " * (is_full and cells[self.columns - 1].data == " "), is_full=is_full)

    def draw(self, data: str) -> None:
        if not data.isascii():  # pyte drops the rest of a text after a character that has no width.
            data = "".join(letter for letter in data if wcwidth(letter) > 0)
        self._last = data[-1:]
        self._is_drawing = True
        super().draw(data)
        self._is_drawing = False

    def linefeed(self) -> None:
        if self._is_drawing:
            self.buffer[self.cursor.y][_WRAPS] = self.default_char
        super().linefeed()

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0 and self._history.maxlen:
            self.lost_start |= len(self._history) == self._history.maxlen
            self._history.append(self.row(0))
        super().index()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how == 2 or (how == 0 and self.cursor.x < self.columns):
            self.buffer[self.cursor.y].pop(_WRAPS, None)
        super().erase_in_line(how if how <= 2 else 2)

    def erase_in_display(self, how: int = 0, *args: object, **kwargs: object) -> None:
        if how == 3:
            self._history.clear()
            self.lost_start = False
        elif how < 3:
            for y in (range(self.cursor.y + 1, self.lines), range(self.cursor.y), range(self.lines))[how]:
                self.buffer[y].clear()
            self.erase_in_line(how)
            self.lost_start &= how != 2 or bool(self._history)

    def save_cursor(self) -> None:
        self.savepoints.clear()  # A terminal keeps one, and pyte all.
        super().save_cursor()

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(count, up=True)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(count, up=False)

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last * min(count or 1, self.columns))

    def _scroll(self, count: int, *, up: bool) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        y, self.cursor.y = self.cursor.y, bottom if up else top
        for _ in range(min(count or 1, self.lines)):
            (self.index if up else self.reverse_index)()
        self.cursor.y = y

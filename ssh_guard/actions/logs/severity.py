"""What is an error, and when two errors are the same."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from ssh_guard.actions.logs import stamps
from ssh_guard.actions.logs.traces import Place, Traces

_SEVERE = "error|err|fatal|critical|crit|severe|emerg|alert|d?panic"
_MILD = "info|warning|warn|debug|trace|notice|log"
_LEVEL = re.compile(
    (
        r'[^A-Za-z"\[]*+.*?(?:'
        rf"(?<![A-Z_/])(?:({_SEVERE.upper()})|{_MILD.upper()})(?![A-Za-z_])"
        rf'|(?:(?:level|lvl|severity|levelname)"? ?[=:] ?"?|\[(?:\w*:)?(?=\w+ *\]))(?:(?i:({_SEVERE})|{_MILD})\b)'
        r'|"level": ?(?:([56]0)|[1-4]0)\b|"s":"(?:([EF])|[IWD])", *"c"|^(?:([EF])|[IW])\d{4} )'
    ).encode()
)
_ACCESS = re.compile(rb'(?!\{").*?\] "(\S*) ?([^ ?"]*)[^"]*" (\d{3}) ')
_WORDS = re.compile(
    rb"(?i:(?<![a-z_/-])(?:error|fatal|panic|exception|traceback|failed|failure|segfault|out of memory)(?![a-z_]))"
    rb'|[a-z](?:Error|Exception)\b|"status": ?"?5\d\d\b'
)
_TRACE = re.compile(rb"Traceback \(most|\s+at \S|\s+File \"|goroutine #|panic: ")

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_NAMED_TIME = re.compile(rb"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?" + stamps.STAMP + rb"(?: [AP]M)?")
_MONTH = re.compile("|".join(stamps.MONTHS).encode())
# What is left when the digits are zeros: a UUID or other hexadecimal, a mix of letters and digits, or a number.
_VARYING = re.compile(
    rb"(?<![A-Za-z0])(?:[a-fA-F0]{8}[a-fA-F0-]*+|(?:0x)?[a-f]*+0[a-f0]*+|(?=[A-Za-z0]{8})[A-Za-z]*+0++[A-Za-z]++0[A-Za-z0]*+"
    rb"|(?=[A-Za-z0]{14})[A-Za-z]*+0[A-Za-z0]*+)(?![A-Za-z0])|0++"
)
_NAMED_ID = re.compile(rb'[iI][dD]"?[=:] ?"?[\w-]+')
_NUMBERS = re.compile(rb"#(?:[-.,:]?#)*(?:(?:[mnu]|\xc2\xb5)?s\b)?")
_Answer = TypeVar("_Answer")
_ENOUGH = 4096
_MOST_REMEMBERED_BYTES = 2 << 20


def clues(line_start: str, *, is_json: bool) -> str:
    """For grep. Each line that `is_error` accepts holds one; a trace's lines are sent anyway.

    grep is four times as fast over bytes that begin no clue, so words are cut to begin with one of a few rare letters.
    """
    words = any_case("rror|fatal|fail(ed|ure)|panic|xception|raceback|gfault|f memory")
    capitals = "(RR|RIT|RITICAL|VERE|MERG|LERT)([^A-Za-z_]|$)"
    bracketed = any_case("(rr|rit|ritical|vere|rg|rt) *]")
    named = 'v(el|l|erity|elname)"? ?[=:] ?"?' + any_case("(err|crit|severe|emerg|alert|[56]0)")
    quoted = 'us": ?"?5|[EF]", *"c"' if is_json else '"( 5[0-9][0-9] |status": ?"?5|s":"[EF]")'
    return "|".join((words, capitals, bracketed, named, quoted, f"{line_start}[EF][0-9]{{4}} "))


def any_case(pattern: str) -> str:
    """`grep -i` would loosen the other parts of the pattern too."""
    return re.sub("[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", pattern)


def is_error(line: bytes) -> bool:
    """A line that states its level is taken at its word."""
    if b'] "' in line and (request := _ACCESS.match(line, 0, _ENOUGH)):
        return request[3].startswith(b"5")
    # Digits matter only in JSON. Without them, most lines have been seen before.
    return _reads_as_error(line) if b'"' in line else _VERDICTS[line.translate(_ZEROS)]


def _reads_as_error(line: bytes) -> bool:
    if level := _LEVEL.match(line):
        return level.lastindex is not None
    return _WORDS.search(line) is not None


def pattern_of(line: bytes) -> bytes:
    """The line without its ids, numbers and times."""
    if b'] "' in line and (request := _ACCESS.match(line, 0, _ENOUGH)):
        return b"%b %b %b" % (request[1], _PATTERNS[b":" + request[2].translate(_ZEROS)], request[3])
    return _PATTERNS[b":" + line.translate(_ZEROS)]


def patterns_of(numbered_lines: bytes) -> tuple[bytes, ...]:
    return tuple(map(_PATTERNS.__getitem__, numbered_lines.translate(_ZEROS).split(b"\n")))


class _Memo(dict[bytes, _Answer]):
    """A cache whose hits run no Python, and whose size is bounded in bytes."""

    def __init__(self, work: Callable[[bytes], _Answer]) -> None:
        self._work = work
        self._size = 0

    def __missing__(self, text: bytes) -> _Answer:
        self._size += len(text) + 100
        if self._size > _MOST_REMEMBERED_BYTES:
            self.clear()
            self._size = 0
        self[text] = answer = self._work(text)
        return answer


def _pattern_of_line(numbered: bytes) -> bytes:
    """Of a line behind its number, with zeros for digits."""
    line = numbered.lstrip(b"0")[1:].rstrip(b"\r")
    if _MONTH.search(line):
        line = _NAMED_TIME.sub(b"0", line)
    return b" ".join(map(_WORD_PATTERNS.__getitem__, _NAMED_ID.sub(b"id=0", line).split(b" ")))


# Most lines of most traces have been seen before, and so have most words of a line that has not.
_PATTERNS = _Memo(_pattern_of_line)
_VERDICTS = _Memo(_reads_as_error)
_WORD_PATTERNS = _Memo(lambda word: _NUMBERS.sub(b"#", _VARYING.sub(b"#", word)))


def errors_among(head: bytes, head_is_error: bool, rest: tuple[bytes, ...]) -> list[tuple[int, int]]:
    """The ranges of an entry's lines that are errors, given their patterns. The head is line 0.

    A crash is printed with no time, so it lands under whatever line came last, and is set apart from that.
    """
    find = _find_errors if sum(map(len, rest)) > _ENOUGH * 4 else _remembered_errors
    return find(
        head if head.startswith((b"Traceback", b"panic", b"/", b"file:", b"node:")) else b"-", head_is_error, rest
    )


def _find_errors(head: bytes, head_is_error: bool, rest: tuple[bytes, ...]) -> list[tuple[int, int]]:
    lines, follower = (head, *rest), Traces()
    places = [follower.place(line.replace(b"#", b"0")) for line in lines]
    starts = [0, *(index for index, place in enumerate(places) if index and place == Place.NEW_TRACE)]
    ranges = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        signs = (index for index in range(start or 1, end) if _is_sign(lines[index]))
        if (head_is_error and not start) or (first := next(signs, None)) is not None:
            if not (start or head_is_error or places[0] == Place.NEW_TRACE or first is None):
                start = first - 1 if lines[first][:1] in b" \t" else first
            ranges.append((start, end))
    return ranges


def _is_sign(line: bytes) -> bool:
    return bool(_TRACE.match(line)) or (line[:1] not in b" \t" and is_error(line))


_remembered_errors = lru_cache(256)(_find_errors)

"""Values that stand in the lines after their name."""

from __future__ import annotations

import re

from ssh_guard.gate.masking import names, values
from ssh_guard.gate.masking.lines import GREP_PREFIX, depth, indentation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.gate.masking.scanner import Follower

VALUE_FIELD = rb"""\\?["']?value\\?["']?[ \t]{0,4}[:=>][ \t]{0,4}"""


def value_field(secrecy: int) -> Follower:
    """The line after `name: DB_PASSWORD`; in a diff, the old line and the new."""
    yield from _value_fields((yield None), secrecy)


def nested_value(outer: int) -> Follower:
    """The line under a bare `password:`, where a long value is wrapped to, or where a chart has a `value`."""
    line = yield None
    if depth(line) > outer:
        word = re.compile(rb"""["']?([^\s"'#{\[]\S*?)["']?(?<!:)""").fullmatch(line, indentation(line))
        if word and not values.is_plain_word(word[1]) and values.is_secret(word[1], names.CERTAIN):
            yield word.start(1), word.end(1), True
        else:
            yield from _value_fields(line, names.CERTAIN)


def _value_fields(line: bytes, secrecy: int) -> Follower:
    pattern = GREP_PREFIX + rb"([+<>-]?)[ \t]*<?" + VALUE_FIELD.replace(b"value", b"[vV]alue")
    while field := re.match(pattern, line):
        value = line[field.end() :]
        if value in (b"|", b"|-", b">", b">-"):
            yield from block_scalar(depth(line))
            return
        quoted = re.fullmatch(rb"""(["'])(.*)\1(?:,| +#.*)?|()(.*)</value>""", value)
        start, end = quoted.span(quoted.lastindex or 0) if quoted else (0, len(value))
        is_secret = values.is_secret(value[start:end], secrecy)
        line = yield (field.end() + start, field.end() + end, True) if is_secret else None
        if field[1] != b"-":
            return


def next_argument(lead: bytes) -> Follower:
    """The item after `--password`, in a list that has one to a line."""
    line = yield None
    item = re.fullmatch(rb"""( *(?:- )?)["']?([^-"'].*?)["']?,?""", line)
    if item and item[1] == lead.rstrip(b'"') and values.is_secret(item[2], names.CERTAIN):
        yield item.start(2), item.end(2), True


def redis_reply() -> Follower:
    """The line after `requirepass`, in the answer to CONFIG GET."""
    line = yield None
    value = re.fullmatch(rb' *\d+\) "(.*)"|(.*)', line)
    if value and value[value.lastindex or 0]:
        start, end = value.span(value.lastindex or 0)
        yield start, end, True


def block_scalar(outer: int) -> Follower:
    """The lines under `password: |`. A key's armour stays, as it does elsewhere."""
    is_new = True
    line = yield None
    while not line or depth(line) > outer:
        start = indentation(line)
        if not line or line.startswith(b"-----", start):
            line = yield None
        else:
            line = yield start, len(line), is_new
            is_new = False

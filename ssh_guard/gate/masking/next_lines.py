"""Values that stand in the lines after their name."""

from __future__ import annotations

import re

from ssh_guard.gate.masking import names, values
from ssh_guard.gate.masking.lines import GREP_PREFIX, indentation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.gate.masking.scanner import Follower

VALUE_FIELD = rb"""\\?["']?value\\?["']?[ \t]{0,4}[:=>][ \t]{0,4}"""


def value_field(secrecy: int) -> Follower:
    """The line after `name: DB_PASSWORD`."""
    line = yield None
    field = re.match(GREP_PREFIX + rb"[ \t]*<?" + VALUE_FIELD.replace(b"value", b"[vV]alue"), line)
    if not field:
        return
    value = line[field.end() :]
    if value in (b"|", b"|-", b">", b">-"):
        yield from block_scalar(indentation(line))
        return
    quoted = re.fullmatch(rb"""(["'])(.*)\1,?|()(.*)</value>""", value)
    start, end = quoted.span(quoted.lastindex or 0) if quoted else (0, len(value))
    if values.is_secret(value[start:end], secrecy):
        yield field.end() + start, field.end() + end, True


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


def block_scalar(depth: int) -> Follower:
    """The lines under `password: |`. A key's armour stays, as it does elsewhere."""
    is_new = True
    line = yield None
    while not line or indentation(line) > depth:
        start = indentation(line)
        if not line or line.startswith(b"-----", start):
            line = yield None
        else:
            line = yield start, len(line), is_new
            is_new = False

"""How a log is laid out, as a sample of it shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ssh_guard.actions.logs import stamps, traces
from ssh_guard.actions.logs.traces import Place, Traces

_D = "0-9"
_ISO = (_D, _D, _D, _D, "/-", _D, _D, "/-", _D, _D, "T ", _D, _D, ":", _D, _D, ":", _D, _D)
# A line that begins in one of these ways starts an entry. Each is a row of character classes, so that a pattern for
# all the other lines can be derived from it.
SHAPES = {
    "iso": _ISO,
    "bracket": ("[", *_ISO),
    "syslog": ("A-S", "a-z", "a-z", " ", " 0-9", _D, " ", _D, _D, ":", _D, _D, ":", _D, _D),
    "address or epoch": (_D, *["0-9."] * 6),
    "json": ("{", '"'),
    "apache": ("[", "FMSTW", "a-z", "a-z", " ", "A-S", "a-z", "a-z", " ", " 0-9", _D),
    "klog": ("IWEF", _D, _D, _D, _D, " ", _D, _D, ":"),
    "epoch": ("[", "1", *[_D] * 9),
    "time=": tuple("time="),
    "ts=": tuple("ts="),
    "level=": tuple("level="),
}


def pattern_of(row: Sequence[str]) -> bytes:
    return "".join(f"[{characters}]" for characters in row).replace("[[]", r"\[").encode()


_PATTERNS = {name: pattern_of(row) for name, row in SHAPES.items()}
START = rb"(?:%b|(?![ \t]|%b)(?:[^\n]{0,40}?|(?:[^ \n]{1,80} ){3,4}\[)%b|type=\w+ msg=audit)" % (
    b"|".join(_PATTERNS.values()),
    traces.for_python(traces.MARKS),
    stamps.STAMP,
)
_START = re.compile(START)
POSTGRESQL_DETAIL = "(DETAIL|HINT|STATEMENT|CONTEXT|QUERY):  "
SYSLOG_PREFIX = re.compile(rb"(?:[A-S][a-z]{2} [ \d]\d [\d:.]{8,}|\d{4}-\d\d-\d\dT\S+) [a-zA-Z0-9][\w.-]* ([^\s:]+): ?")
# In syslog every line has a time, so this much of a shape tells it, and grep need not follow the rest.
SYSLOG_START = 6
CRI_PREFIX = re.compile(rb"(\d{4}-\S+) std(?:out|err) ([FP])(?: |$)")


class Kind(Enum):
    STAMPED = auto()
    POSTGRESQL = auto()
    PLAIN = auto()
    # In the rest, something other than the program has put a time on every line, those of traces too.
    SYSLOG = auto()
    CRI = auto()
    DOCKER_FILE = auto()
    CONTAINER = auto()
    JOURNAL = auto()


@dataclass(frozen=True)
class Layout:
    """`shape` is how most entries begin, and `lines` is the sample."""

    kind: Kind
    shape: str | None = None
    lines: list[bytes] = field(default_factory=list)


def layout_of(sample: bytes) -> Layout:
    lines = sample.split(b"\n")
    follower = Traces()
    heads = [line for line in lines if follower.place(line) != Place.CONTINUATION]
    starts = [line for line in heads if _START.match(line)]
    if len(starts) * 10 < len(heads) or not starts:
        return Layout(Kind.PLAIN, None, lines)
    counts = {name: sum(map(bool, map(re.compile(shape).match, starts))) for name, shape in _PATTERNS.items()}
    shape = max(counts, key=counts.__getitem__) if any(counts.values()) else None
    kind = Kind.STAMPED
    if starts[0].startswith(b'{"log":"') and b'"stream":"std' in sample:
        kind = Kind.DOCKER_FILE
    elif CRI_PREFIX.match(starts[0]):
        kind = Kind.CRI
    elif sum(map(bool, map(SYSLOG_PREFIX.match, starts))) * 2 > len(starts):
        kind = Kind.SYSLOG
    elif re.search(rb" (?:LOG|ERROR|FATAL):  ", starts[0]):
        kind = Kind.POSTGRESQL
    return Layout(kind, shape, starts)

"""The grep that runs on the server.

It decides nothing. It drops only lines that are sure to be whole entries and sure not to be wanted, so the answer is
the same without it. What it sends is every line with a clue, every line that may go on from another, and their
neighbours.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from shlex import quote

from ssh_guard.actions.logs import severity, stamps, traces
from ssh_guard.actions.logs.layouts import POSTGRESQL_DETAIL, SHAPES, SYSLOG_START, Kind, Layout
from ssh_guard.actions.logs.query import Query
from ssh_guard.actions.logs.selection import Window
from ssh_guard.actions.logs.stamps import DAY, MONTHS, Clock

_TOKEN = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\d*,?\d*\}|."
# Where the program's own words may begin. In syslog, any colon is quicker for grep than following each line's prefix.
_LINE_STARTS = {Kind.PLAIN: "^", Kind.SYSLOG: ": ?", Kind.CONTAINER: "^[^ ]*( |$)"}
_LONGEST_IN_HOURS = 2 * DAY
_LONGEST_IN_DAYS = 200 * DAY


@dataclass(frozen=True, slots=True)
class Sieve:
    """With `marks_the_wanted`, an entry of one line is not wanted if grep sent it only as a neighbour."""

    grep: str
    marks_the_wanted: bool = False


EVERY_LINE = Sieve("grep -a -n -e ''")


def sieve_for(query: Query, layout: Layout, window: Window, clock: Clock) -> Sieve:
    shape = SHAPES.get(layout.shape or "")
    is_stamped = layout.kind in (Kind.STAMPED, Kind.POSTGRESQL)
    if not query.server_filter or not (
        shape if is_stamped or layout.kind == Kind.SYSLOG else layout.kind in _LINE_STARTS
    ):
        return EVERY_LINE
    line_start = _LINE_STARTS.get(layout.kind, "^")
    if query.errors:
        clues: str | None = severity.clues(line_start, is_json=layout.shape == "json" and is_stamped)
    else:
        clues = _clues_of_pattern(query) or _clues_of_window(window, layout, clock)
    if not clues:
        return EVERY_LINE
    signs = [f"^{_unlike(shape[:SYSLOG_START] if layout.kind == Kind.SYSLOG else shape)}"] if shape else []
    if layout.kind == Kind.POSTGRESQL:
        signs.append(POSTGRESQL_DETAIL)
    if not is_stamped:
        signs += (f"{line_start}({traces.MAY_CONTINUE})", f"{line_start.rstrip('?')} ", traces.EXCEPTION_END)
    # An entry's first line may have no clue, and nor may the last line of a Python trace.
    before, after = (query.context + 2,) * 2 if query.context else (1, int(not is_stamped))
    grep = f"grep -a -n -E -B {before} {f'-A {after} ' if after else ''}-e {quote('|'.join((clues, *signs)))}"
    return Sieve(grep, marks_the_wanted=not query.context)


def _unlike(classes: Sequence[str]) -> str:
    """Matches at the start of any text that does not begin with these."""
    first, *rest = classes
    return f"([^{first}]|$|[{first}]{_unlike(rest)})" if rest else f"([^{first}]|$)"


def _clues_of_pattern(query: Query) -> str | None:
    """For each alternative, the longest text that a match must hold."""
    if not query.grep:
        return None
    branches = [query.grep] if query.fixed else _plain_parts(query.grep)
    # A tab may be `#011` in the file, and the case of other letters than ASCII's is not grep's to know.
    texts = [max(re.split(r"[^ -~]", branch), key=len) for branch in branches]
    if not texts or not all(texts):
        return None
    escaped = (re.sub(r"[\\.\[(){*+?|^$]", r"\\\g<0>", text) for text in texts)
    if query.ignore_case:
        escaped = (severity.any_case(text) for text in escaped)
    return "|".join(escaped)


def _plain_parts(pattern: str) -> list[str]:
    """Each alternative's own text, with a NUL for whatever may vary."""
    if re.search(r"\(\?(?![:=!<P])|\\[xuUN0-9]", pattern):  # Flags, and escapes of more than two characters.
        return []
    branches, depth = [""], 0
    for token in re.findall(_TOKEN, pattern):
        depth += (token == "(") - (token == ")")
        if depth or token == ")":
            branches[-1] += "\0"
        elif token == "|":
            branches.append("")
        elif token in ("*", "?") or token[0] == "{":
            branches[-1] = branches[-1][:-1] + "\0"
        elif token in (".", "+", "^", "$") or token[0] == "[" or token[1:].isalpha():
            branches[-1] += "\0"
        else:
            branches[-1] += token[-1]
    return branches


def _clues_of_window(window: Window, layout: Layout, clock: Clock) -> str | None:
    """The window's hours as this log writes them, in each zone that it is known to use; and any other zone."""
    if layout.shape in ("iso", "bracket"):
        day, hour = "{0:%Y.%m.%d}", ".{0:%H}"
    elif layout.shape == "syslog":
        day, hour = "{1} .?{0.day} ", "{0:%H}"
    elif layout.shape and all(re.search(rb"\[\d\d/\w{3}/\d{4}:", line) for line in layout.lines[:-1]):
        day, hour = "{0:%d}/{1}/{0:%Y}", ":{0:%H}"
    else:
        return None
    offsets = stamps.offsets_in(layout.lines)
    if window.since is None or len(offsets) > 1:
        return None
    since, until = int(window.since), int(window.until or max(clock.written, window.since) + DAY)
    if until - since > _LONGEST_IN_DAYS:
        return None
    form = day + hour if until - since <= _LONGEST_IN_HOURS else day
    zones = [clock.zone, UTC, *map(stamps.zone_named, offsets)]
    moments = (datetime.fromtimestamp(time, zone) for time in (*range(since, until, 900), until) for zone in zones)
    clues = sorted({form.format(moment, MONTHS[moment.month - 1]) for moment in moments})
    other = "[+-][0-9]"
    for offset in offsets:
        digits = offset[1:] + " " * (len(offset) == len("+01"))
        other = f"([{'+-'.replace(offset[0], '')}][0-9]|[{offset[0]}]{_unlike(digits)})"
    return "|".join((*clues, f":[0-9][0-9]([.,][0-9]+)?( ?{other}| [AP]M)"))

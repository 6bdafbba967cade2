"""The line round a match."""

from __future__ import annotations

import re

# What grep, `cat -n` or `docker compose logs` puts before a line, if anything.
GREP_PREFIX = rb"(?:[^\s:=\"']{0,200}[/.][^\s:=\"'/.]{0,80}[:-])?(?:[ ]{0,8}\d{1,9}[:\t-])?"
_REACH = 300


def before(text: bytes, position: int) -> bytes:
    """The line up to `position`, as far back as is worth reading."""
    return text[max(0, position - _REACH) : position].rpartition(b"\n")[2]


def indentation(line: bytes) -> int:
    """Where a YAML line's key or text begins."""
    match = re.match(rb"(?:[/.][^\s:]{0,200}[:-](?= )|[/.][^\s:]{0,200}:)?[ \t]*(?:- +)?", line)
    return match.end() if match else 0

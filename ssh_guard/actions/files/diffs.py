"""What a person is shown of a change before they approve it."""

from __future__ import annotations

from difflib import unified_diff
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING

from ssh_guard.actions.files.job import is_binary
from ssh_guard.actions.files.request import LARGEST_TEXT
from ssh_guard.gate.decision import refusal

if TYPE_CHECKING:
    from ssh_guard.actions.files.entry import Files, Produce
    from ssh_guard.actions.files.replacing import Change

_MOST_LINES = 2000
# difflib's time can grow with the square of the lines that it compares.
_MOST_COMPARED = 4000
_CONTEXT = 3


def describe(changes: list[Change], files: Files) -> str:
    """Every file is named. Diffs follow until there are too many lines, and it says what it has left out."""
    lines = [_heading(change) for change in changes]
    room = _MOST_LINES
    for change in changes:
        if change.item.is_directory or change.old_sha256 == change.item.sha256:
            continue
        diff = _diff(change, files) if room > 0 else ["(not compared)"]
        lines += [f"--- {change.old.path}", *diff[: max(room, 1)]]
        if len(diff) > max(room, 1):
            lines.append(f"({len(diff) - room} MORE LINES OF THIS DIFF ARE NOT SHOWN)")
        room -= len(diff)
    return "\n".join(lines)


def _heading(change: Change) -> str:
    item, old = change.item, change.old
    if item.is_directory:
        return f"{'directory' if old.mode else 'new directory'} {old.path}"
    if not old.mode:
        return f"new file {old.path}: {item.size} bytes{', executable' * bool(item.mode & 0o100)}"
    return f"replace {old.path}: {old.size} bytes by {item.size}"


def _diff(change: Change, files: Files) -> list[str]:
    if max(change.old.size, change.item.size) > LARGEST_TEXT:
        return ["(too large to compare)"]
    old = _content(partial(files.download, change.old), change.old_sha256) if change.old.mode else b""
    new = _content(change.item.produce, change.item.sha256)
    if is_binary(old) or is_binary(new):
        return ["(binary)"]
    before, after = (_lines(data) for data in (old, new))
    start = max(0, _common(before, after) - _CONTEXT)
    before, after = before[start:], after[start:]
    end = max(0, _common(before[::-1], after[::-1]) - 2 * _CONTEXT)
    before, after = before[: len(before) - end], after[: len(after) - end]
    if min(len(before), len(after)) > _MOST_COMPARED:
        return [f"@@ line {start + 1} @@", *(f"+{line}" for line in after), *(f"-{line}" for line in before)]
    return [
        f"@@ line {start + max(1, int(line[4:].split()[0].partition(',')[0]))} @@" if line.startswith("@@") else line
        for line in list(unified_diff(before, after, n=_CONTEXT, lineterm=""))[2:]
    ]


def _content(produce: Produce, digest: str) -> bytes:
    data = bytearray()
    produce(data.extend)
    if sha256(data).hexdigest() != digest:
        raise refusal("a file changed while it was being compared", "Try again.")
    return bytes(data)


def _lines(data: bytes) -> list[str]:
    *lines, rest = data.decode(errors="backslashreplace").split("\n")
    return [*lines, f"{rest} (no newline at the end)"] if rest else lines


def _common(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))

"""An incident report: what was done where, what may have changed, and what was stopped."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ssh_guard.gate.audit import STARTED
from ssh_guard.gate.audit.search import Damage, Query, Record, search
from ssh_guard.readonly.verdict import READ

LISTED = 200
_MOST_NAMES = 1000
_COUNTED = ("host", "client", "decision", "outcome")
# An answer names a command, but runs nothing. The call that uses it has a record of its own.
_ANSWERS = ("approve", "deny")
_SECTIONS = ("changes", "stopped", "timeline")


def incident_report(query: Query, damage: Damage, last: int | None = None) -> dict[str, Any]:
    """The summary of a search, with its filters and the lines that it skipped."""
    report = summarise(search(query, damage, last=last))
    report["filters"] = {name: value for name, value in asdict(query).items() if value is not None}
    report["damaged"] = asdict(damage)
    return report


def summarise(records: Iterable[Record]) -> dict[str, Any]:
    """Each section has its `count`, and its newest `records`. A change's two records count as one call."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in _COUNTED}
    listed: dict[str, deque[Record]] = {name: deque(maxlen=LISTED) for name in _SECTIONS}
    totals: Counter[str] = Counter()
    first = None
    for call in _calls(records):
        first = min(first or call["time"], call["time"])
        for name, counter in counts.items():
            value = call[name] or "none"
            counter[value if value in counter or len(counter) < _MOST_NAMES else "(others)"] += 1
        for section in _sections_of(call):
            listed[section].append(call)
            totals[section] += 1
    return {
        "from": first,
        "to": max((call["time"] for call in listed["timeline"]), default=None),
        "calls": totals["timeline"],
        **{f"by_{name}": dict(counter.most_common()) for name, counter in counts.items()},
        **{
            name: {"count": totals[name], "records": sorted(calls, key=lambda call: call["time"])}
            for name, calls in listed.items()
        },
    }


def _calls(records: Iterable[Record]) -> Iterable[Record]:
    """A start with no end is a call too, whose outcome nobody knows."""
    unfinished: dict[tuple[str, str], Record] = {}
    for record in records:
        key = record["id"], record["host"]
        if record["outcome"] != STARTED:
            unfinished.pop(key, None)
            yield record
        else:
            unfinished[key] = record
            if len(unfinished) > _MOST_NAMES:
                yield unfinished.pop(next(iter(unfinished)))
    yield from unfinished.values()


def _sections_of(call: Record) -> tuple[str, ...]:
    if call.get("dry_run"):
        return ("timeline",)
    if call["decision"] in ("refuse", "block", "ask"):
        return "timeline", "stopped"
    if call["action"] in _ANSWERS:
        return ("timeline",)
    may_have_run = call["outcome"] == STARTED or call.get("executed", False) is not False
    return ("timeline", "changes") if may_have_run and call["verdict"] != READ else ("timeline",)

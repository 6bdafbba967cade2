"""An incident report: what was done where, what may have changed, and what was stopped."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from operator import itemgetter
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
_key_of = itemgetter("id", "host")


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
    calls = _calls(records)
    while batch := list(islice(calls, LISTED)):  # So that most loops are Counter's and deque's own.
        earliest = min(map(itemgetter("time"), batch))
        first = min(first or earliest, earliest)
        for name, counter in counts.items():
            for value, count in Counter(map(itemgetter(name), batch)).items():
                value = value or "none"
                counter[value if value in counter or len(counter) < _MOST_NAMES else "(others)"] += count
        listed["timeline"] += batch
        totals["timeline"] += len(batch)
        for call in batch:
            if section := _section_of(call):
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


def _calls(records: Iterable[Record]) -> Iterator[Record]:
    """A start with no end is a call too, whose outcome nobody knows."""
    unfinished: dict[tuple[str, str], Record] = {}
    for record in records:
        if record["outcome"] != STARTED:
            if unfinished:
                unfinished.pop(_key_of(record), None)
            yield record
        else:
            unfinished[_key_of(record)] = record
            if len(unfinished) > _MOST_NAMES:
                yield unfinished.pop(next(iter(unfinished)))
    yield from unfinished.values()


def _section_of(call: Record) -> str | None:
    """Beside the timeline, which has every call."""
    if call.get("dry_run"):
        return None
    if call["decision"] in ("refuse", "block", "ask"):
        return "stopped"
    if call["verdict"] == READ or call["action"] in _ANSWERS:
        return None
    may_have_run = call["outcome"] == STARTED or call.get("executed", False) is not False
    return "changes" if may_have_run else None

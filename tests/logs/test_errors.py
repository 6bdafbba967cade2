import random
from datetime import UTC, timedelta

import pytest

from ssh_guard.actions.logs import groups
from ssh_guard.actions.logs.entries import Entry, Origin
from ssh_guard.actions.logs.selection import Window
from ssh_guard.actions.logs.stamps import Clock
from tests.logs.formats import written
from tests.support.app_log import ORDINARY, START, TRACES, fill


@pytest.mark.parametrize("form", ["iso", "crlf", "syslog", "rsyslog", "cri", "docker", "plain"])
def test_traces_are_whole_and_grouped_whatever_line_they_fall_under(ask, log, form):
    chance, entries, firsts = random.Random(1), [], {}
    for minute, (language, trace) in enumerate([*TRACES.items()] * 3):
        time, text = START + timedelta(minutes=minute), fill(trace, chance)
        firsts.setdefault(language, text)
        entries += [(time, fill(ORDINARY[minute % 5], chance) + "\n" + text), (time, fill(ORDINARY[0], chance))]
    report = ask(log(written(form, entries)), errors=True, timezone="UTC")
    assert [group.count for group in report.groups] == [3] * 4, report.text()
    for minute, text in enumerate(firsts.values()):
        (group,) = (group for group in report.groups if group.example.text.endswith(text))
        assert group.example.text.count("\n") == text.count("\n")
        if form != "plain":
            assert (group.first[11:], group.last[11:]) == (f"00:{minute:02}:00+00:00", f"00:{minute + 8:02}:00+00:00")


def test_an_error_keeps_its_message_and_a_crash_after_it_is_apart(ask, log):
    crash = fill(TRACES["go"], random.Random(0))
    text = f"ERROR query failed:\nSELECT 1\n{TRACES['python']}\n{crash}"
    report = ask(log(written("iso", [(START, text)])), errors=True)
    assert sorted(group.example.text for group in report.groups) == [
        "2026-03-01 00:00:00,000000 " + text.partition("\npanic")[0],
        crash,
    ]


def test_postgresql_keeps_its_statement(ask, log):
    lines = ["LOG:  ready", "ERROR:  deadlock", "STATEMENT:  UPDATE t\n\tSET a = 1", "LOG:  done"]
    (group,) = ask(log("".join(f"2026-03-01 10:00:00 UTC [7] {line}\n" for line in lines)), errors=True).groups
    assert group.example.text.endswith("SET a = 1")
    assert group.example.line == 2


def test_requests_are_grouped_by_route_and_status(ask, log):
    line = '203.0.113.{0} - - [01/Mar/2026:10:00:00 +0000] "GET /item/{0}?q={2} HTTP/1.1" {1} 5 "-" "{2}"\n'
    rows = [(1, 502, "curl"), (2, 200, "curl"), (3, 502, "Firefox"), (4, 504, "curl")]
    assert [group.count for group in ask(log("".join(line.format(*row) for row in rows)), errors=True).groups] == [2, 1]


def test_it_says_what_it_left_out(ask, log):
    report = ask(log("".join(f"ERROR {word}\n" for word in ["one", "one", "two", "three"])), errors=True, limit=1)
    assert (report.total, report.left_out, report.truncated) == (4, 2, True)
    assert "2 rarer groups" in report.result.notices[0]


def test_memory_is_bounded_when_every_error_differs(monkeypatch):
    monkeypatch.setattr(groups, "_MOST_BYTES", 100_000)
    found, chance = groups.Groups(Window(None, None), None), random.Random(0)
    origin = Origin("x", Clock(UTC, 2e9), 0)
    for _ in range(5000):
        for text in ("the same", "".join(chance.choices("ghijklmnop", k=20))):
            found.take(Entry(origin, b"1", f"ERROR {text}".encode()))
    ranked = found.ranked()
    assert len(ranked) < 200
    assert (ranked[0].count, ranked[0].is_exact, ranked[1].is_exact) == (5000, True, False)
    assert sum(group.count for group in ranked) + found.forgotten == found.total == 10_000

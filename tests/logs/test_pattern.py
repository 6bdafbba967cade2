import json

import pytest

from ssh_guard.actions.logs import pattern
from ssh_guard.actions.logs.pattern import Pattern
from ssh_guard.transport.deadline import Deadline

ENDLESS = "(a|aa)+$"
LOG = f"2026-03-01 10:00:00 aa\n2026-03-01 10:00:01 {'a' * 90}!\n2026-03-01 10:00:02 end\n"


def find(text, line):
    return Pattern(text, fixed=False, ignore_case=False, deadline=Deadline(60)).find(line)


def test_the_deadline_stops_a_search_that_never_ends(guard, web, log):
    done = guard("logs", "web", log(LOG), "--grep", ENDLESS, "--timeout", "1.5", "--json")
    assert (done.returncode, json.loads(done.stdout)["error_kind"]) == (124, "timeout")


def test_such_a_search_is_given_up_long_before_the_deadline(ask, log, monkeypatch):
    monkeypatch.setattr(pattern, "LONGEST_SEARCH_SECONDS", 0.1)
    report = ask(log(LOG), grep=ENDLESS)
    assert (report.result.error_kind, "over one entry" in report.result.reason) == ("config", True)
    assert ([entry.line for entry in report.entries], report.truncated) == ([1], True)


def test_a_brace_that_counts_nothing_is_text():
    assert find("/users/{d}", "GET /users/{d}") == (4, 14)
    assert find("/users/{d}", "GET /users") is None
    assert find(r"a{2}\{\N{DIGIT ONE}", "aa{1") == (0, 4)


def test_a_pattern_that_would_fill_the_memory_is_refused():
    with pytest.raises(ValueError, match="repeats"):
        find("((a{1000}){1000}){1000}", "")


@pytest.mark.parametrize("words", ["-n 1 -e end", "-n1 -eend", "--tail=1 --grep END -i", "--limit 1"])
def test_the_spellings_of_options(guard, web, log, words):
    assert guard("logs", "web", log(LOG), *words.split()).stdout.endswith(b"10:00:02 end\n")

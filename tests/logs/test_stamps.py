from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from ssh_guard.actions.logs.layouts import Kind, layout_of
from ssh_guard.actions.logs.query import Query
from ssh_guard.actions.logs.severity import is_error, pattern_of
from ssh_guard.actions.logs.stamps import Clock

BERLIN = ZoneInfo("Europe/Berlin")
MOMENT = datetime(2026, 7, 4, 14, 5, 9, tzinfo=BERLIN).timestamp()
LATER = datetime(2027, 1, 2, tzinfo=UTC).timestamp()
LINES = [
    "2026-07-04T12:05:09Z ERROR x",
    "2026-07-04T17:35:09.123456789+05:30 ERROR x",
    "2026-07-04 14:05:09,123 ERROR [main] x",
    "Jul  4 14:05:09 web1 kernel: Out of memory: Killed process 7",
    '203.0.113.9 - - [04/Jul/2026:05:05:09 -0700] "GET / HTTP/1.1" 502 5 "-" "curl"',
    '2001:db8:85a3:8d3:1319:8a2e:370:7348 - bob [04/Jul/2026:12:05:09 +0000] "GET / HTTP/1.1" 500 5',
    "2026/07/04 14:05:09 [error] 7#7: *1 connect() refused",
    "[Sat Jul 04 14:05:09.123456 2026] [proxy:error] [pid 7] AH00957",
    "2026-07-04 12:05:09.123 UTC [7] ERROR:  deadlock detected",
    "2026-07-04 14:05:09.123 CEST [7] FATAL:  too many clients",
    "2026-07-04 15:05:09 +03 [7] PANIC:  no space",
    "04-Jul-2026 14:05:09.123 SEVERE [main] org.apache.catalina",
    "Jul 04, 2026 2:05:09 PM org.shop.Main SEVERE",
    "[04-Jul-2026 12:05:09 UTC] PHP Fatal error:  x",
    "E0704 14:05:09.123456       1 reflector.go:138] x",
    'time="2026-07-04T12:05:09Z" level=error msg=x',
    '{"due":"2030-01-01T00:00:00Z","level":"error","@timestamp":"2026-07-04T12:05:09Z"}',
    f'{{"level":50,"time":{MOMENT * 1000:.0f},"msg":"x"}}',
    f"{MOMENT:.3f} failed",
    f"type=SYSCALL msg=audit({MOMENT:.3f}:7): res=failed",
    "\x1b[32m2026-07-04 14:05:09\x1b[0m \x1b[31mERROR\x1b[0m x",
]


@pytest.mark.parametrize("line", LINES)
def test_formats(line):
    assert int(Clock(BERLIN, LATER).time_of(line.encode())) == MOMENT
    assert layout_of(line.encode()).kind != Kind.PLAIN
    assert is_error(line.encode())


@pytest.mark.parametrize(
    ("stamp", "day"), [("Dec 31", "2026-12-31"), ("Jan  1", "2027-01-01"), ("Feb 29", "2024-02-29")]
)
def test_a_time_with_no_year_is_the_latest_before_the_file_was_written(stamp, day):
    time = Clock(UTC, LATER).time_of(f"{stamp} 10:00:00 h a: x".encode())
    assert str(datetime.fromtimestamp(time, UTC).date()) == day


@pytest.mark.parametrize("line", ["2026-13-45 10:00:00 x", "0000-00-00 00:00:00", "9999-12-31 23:59:59", "order 17"])
def test_what_is_no_time(line):
    assert Clock(UTC, LATER).time_of(line.encode()) is None


@pytest.mark.parametrize("text", ["14:05:09", "2026-07-04 14:05:09", "2026-07-04T12:05:09Z", "2h", "120 min ago"])
def test_the_times_that_a_caller_writes(text):
    assert Query("x", since=text).window(datetime.fromtimestamp(MOMENT + 7200, BERLIN)) == (MOMENT, None)


@pytest.mark.parametrize(
    "line",
    [
        "2026-07-04 14:05:09 INFO finished with 0 errors, no ERROR",
        '{"level":"info","error":null}',
        '203.0.113.9 - - [04/Jul/2026:05:05:09 -0700] "GET /ERROR HTTP/1.1" 200 500 "-" "curl"',
        "opened /var/log/nginx/error.log",
        "2026-07-04 14:05:09 [alert-worker-1] INFO sent",
    ],
)
def test_what_is_no_error(line):
    assert not is_error(line.encode())


def test_the_name_of_a_thread_is_no_level():
    assert is_error(b"2026-07-04 14:05:09 [log-flusher] ERROR disk is full")


def test_only_ids_numbers_and_times_are_ignored():
    one = b"Jul  4 14:05:09 job 7 of ch_3MtwBwLkdIwHu7ix28a3 at 10.0.0.1 took 3ms, sha deadbeef01 req_id=abc"
    other = b"Aug 14 01:00:00 job 1234 of ch_1Nq9ZpXcVbTr5ey77b1k at 10.2.30.4 took 1.5s, sha 0a1b2c3d4e req_id=xyz"
    assert pattern_of(one) == pattern_of(other)
    assert pattern_of(b"no table cafe") != pattern_of(b"no table face")

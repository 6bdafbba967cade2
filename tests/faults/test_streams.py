"""Output that is no text, and output that has nowhere to go."""

import json
import os
import random

import pytest

from tests.faults.conftest import REPORTS


def test_binary_output_through_each_kind_of_call(site):
    data = b"all is well \xff\xfe\n" + random.Random(1).randbytes(300_000)
    (site.files / "note").write_bytes(data)
    (site.files / os.fsdecode(b"name-\xff\x1b[2J")).touch()
    assert site("run", "web", "cat note").stdout == data
    assert site("run", "web", "cat note >&2").stderr == data
    calls = [*site.reads()[1:], ("file", "ls", "web:."), ("file", "find", "web:."), ("logs", "--errors", "web", "note")]
    assert [done for done in site.each(calls) if done.returncode not in (0, 1)] == []
    for done in site.each([(*call[:-1], "--json", call[-1]) for call in calls if call[0] in ("file", "logs", "sql")]):
        json.loads(done.stdout.decode())


def test_a_command_that_is_no_text_runs_and_is_on_record(site):
    assert site("run", "web", b"echo caf\xe9").stdout == b"caf\xe9\n"
    assert site("run", "web", b"touch caf\xe9").returncode == 77
    for done in site.each([("audit", *options) for options in ([], ["--json"], ["--summary"])]):
        assert (done.returncode, b"caf" in done.stdout) == (0, True), done


def test_a_reader_that_has_gone_ends_each_command_quietly(site):
    site("run", "web", "true")
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        ends = site.each([*site.reads(), *REPORTS], stdout=pipe)
    assert [(done.args, done.returncode, done.stderr) for done in ends if done.returncode != 141] == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
def test_output_to_a_full_disk_is_a_failure_that_says_so(site):
    site("run", "web", "true")
    with open("/dev/full", "wb") as full:
        for done in site.each([*site.reads(), *REPORTS], stdout=full):
            assert (done.returncode, b"No space left" in done.stderr) == (255, True), done
        assert site("run", "web", "cat note", stdout=full, stderr=full).returncode == 255


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_not_mixed_up_with_the_connection(site, closed):
    site.add_users_host("open", SSH_ACCESS="read-write")
    site.launcher = ["sh", "-c", f'exec "$@" {closed}', "sh"]
    for _ in ("cold", "warm"):
        assert site("run", "open", "seq 99999; seq 99999 >&2; echo ran >>runs; exit 3").returncode == 3
    assert (site.files / "runs").read_text() == "ran\nran\n"
    assert [done for done in site.each([*site.reads(), ("audit",), ("host", "list")]) if done.returncode] == []

"""A script that is given a terminal."""

import random

import pytest

from tests.support.clock import PIDS
from tests.support.needs import need
from tests.support.sshd import can_serve_terminals
from tests.support.waiting import eventually
from tests.transport.client import is_running, path_without_bash


@pytest.fixture(autouse=True)
def terminals():
    need(can_serve_terminals(), "an sshd that can make terminals")


@pytest.mark.parametrize("login_shell", ["bash", "zsh", "fish", "tcsh"])
def test_the_streams_are_one_terminal(serve, login_shell):
    script = "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && : </dev/tty && echo out && echo err >&2; exit 7"
    assert serve(login_shell=login_shell).run(script, pty=True) == (7, b"out\nerr\n", b"")


def test_every_byte_passes_both_ways_and_none_is_echoed_or_obeyed(client):
    data = b"\n~.\n\x03\x04\x13\x1a\r\nstop\n" + random.Random(1).randbytes(1_200_000)
    assert client.run("cat", stdin=data, pty=True) == (0, data, b"")


def test_a_script_may_be_longer_than_a_terminals_line(client):
    assert client.run(f"echo {'x' * 60_000} | wc -c", pty=True)[1].strip() == b"60001"


def test_input_that_nobody_reads_reaches_no_shell(client, tmp_path):
    assert client.run("true", stdin=f"touch {tmp_path}/ran\n".encode() * 5000, pty=True)[0] == 0
    assert not (tmp_path / "ran").exists()


def test_a_start_up_file_that_takes_the_terminal_is_sent_nothing(serve):
    client = serve(login_shell="zsh")
    (client.server.home / ".zshenv").write_text("stty raw; exec cat >~/typed\n")
    error = client.time_out("echo hello", (client.server.home / "typed").exists, pty=True)
    assert (error.kind, error.executed) == ("timeout", False)
    assert (client.server.home / "typed").read_bytes() == b""


@pytest.mark.parametrize("stdin", [None, b"unread"])
@pytest.mark.parametrize("reader", ["sleep 60", "cat /dev/tty"])
def test_the_deadline_stops_the_command(client, stdin, reader):
    error = client.time_out(f"sh -c 'echo $$; exec {reader} >/dev/null'", PIDS, pty=True, stdin=stdin)
    assert error.kind == "timeout"
    eventually(lambda: not is_running(client.stdout))


def test_a_client_that_goes_away_stops_the_command(client):
    def hear(data):
        pids.append(data)
        raise KeyboardInterrupt

    pids = []
    with pytest.raises(KeyboardInterrupt):
        client.run("sh -c 'echo $$; exec sleep 60'", pty=True, stdout=hear)
    eventually(lambda: not is_running(pids[0]))


def test_without_bash(serve, tmp_path):
    path = path_without_bash(tmp_path / "bin", ("cat", "head", "sh", "sleep", "stty"))
    client = serve(login_shell="dash", environment={"PATH": path})
    assert client.run("", posix_script=lambda: "[ -t 1 ] && cat", stdin=b"a\r\nb", pty=True) == (0, b"a\r\nb", b"")


def test_a_server_that_gives_no_terminal_says_so(serve):
    error = serve(config="PermitTTY no").fail(pty=True)
    assert (error.kind, error.executed) == ("config", False)
    assert "refuses to give the session a terminal" in error.reason

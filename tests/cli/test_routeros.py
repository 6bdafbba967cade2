import json

import pytest

from tests.support.clock import TIMEOUT, guard_with_deadline_after
from tests.support.policy import Setup
from tests.support.router import HANGS_UP, NEVER_ENDS, Router


@pytest.fixture
def router(guard, home):
    with Router(home / "router") as router:
        (home / ".ssh").mkdir(exist_ok=True)
        (home / ".ssh/known_hosts").write_text(router.known_hosts_line)
        guard.add_host("edge", router.host_file())
        (Setup(home).user / "hosts/lab.env").write_text(router.host_file(SSH_ACCESS="read-write"))
        yield router


def test_the_device_gets_the_judged_command_and_no_launcher(guard, router):
    assert b"192.168.88.1/24" in guard("run", "edge", "/ip/addr/pr").stdout
    assert guard("run", "edge", "/system resource get uptime").stdout == b"1w2d\r\n"
    exported = guard("run", "edge", "/export").stdout
    assert b"/system script" in exported and b"Tr0ub4dor" not in exported
    assert router.commands == ["/ip address print", ":put [/system resource get uptime]", "/export hide-sensitive"]


def test_access_and_catastrophes_hold(guard, router):
    assert guard.run_json("edge", "/interface disable numbers=ether5")[1]["error_kind"] == "refused"
    assert guard.run_json("edge", "uptime")[1]["error_kind"] == "refused"
    for command in ("/sys reb", "/export show-sensitive"):
        assert guard.run_json("lab", command)[1]["error_kind"] == "approval_required"
    assert router.commands == []
    assert guard("run", "lab", "/interface disable numbers=ether5").returncode == 0
    assert router.commands == ["/interface disable numbers=ether5"]


def test_deny_rules_see_through_short_forms(guard, router, home):
    Setup(home).user_policy('deny = ["/ip/address", "/tool fetch"]')
    for command in ("ip addr pr", ":put 1; /too fet url=x"):
        assert guard.run_json("lab", command)[1]["error_kind"] == "refused"
    assert router.commands == []


def test_an_untrusted_file_cannot_pass_a_redirection_off_as_a_comparison(guard, router):
    assert guard("run", "edge", "/interface print where rx-byte>100").returncode == 77
    assert guard("run", "lab", "/interface print where rx-byte>100").returncode == 0


def test_the_consoles_complaint_is_a_failure(guard, router):
    assert guard("run", "edge", "/container print").returncode == 1


def test_a_deadline_keeps_the_output_so_far(guard, router):
    guard.program = guard_with_deadline_after("first line")
    status, result = guard.run_json(f"--timeout={TIMEOUT}", "edge", NEVER_ENDS)
    assert (status, result["stdout"]) == (124, "first line\r\n")


def test_a_lost_connection_is_not_tried_again(guard, router):
    terminal = guard.at_terminal("run", "--json", "--allow-write", "lab", HANGS_UP)
    assert terminal.status() == 255
    assert "outcome_unknown" in terminal.screen
    assert router.commands == [HANGS_UP]


def test_other_commands_know_the_dialect(guard, router):
    assert "RouterOS 7.15.3" in guard("host", "test", "edge", "--json").stdout.decode()
    assert guard("run", "--hosts", "edge,lab", "/system identity print").stdout.count(b"name: edge") >= 1
    assert guard("inspect", "edge").returncode == 77
    assert guard("logs", "edge", "/var/log/syslog").returncode != 0
    assert guard("check", "--dialect", "routeros", "/ip addr pr").returncode == 0
    lines = guard("check", "--jsonl", "--dialect", "routeros", stdin=b'{"command": "/export file=x"}\n').stdout
    assert json.loads(lines)["verdict"] == "write"
    assert all(command.startswith("/system") for command in router.commands)


def test_files_travel_by_sftp(guard, router):
    (router.files / "notes.txt").write_text("hello\n")
    assert guard("file", "read", "edge:notes.txt").stdout == b"hello\n"
    assert b"notes.txt" in guard("file", "ls", "edge:/").stdout
    assert guard("file", "get", "edge:notes.txt", "copy.txt").returncode == 0
    done = guard("file", "put", "copy.txt", "lab:new.txt")
    assert done.returncode == 0, done.stderr
    assert (router.files / "new.txt").read_text() == "hello\n"
    assert guard("file", "put", "copy.txt", "edge:other.txt").returncode == 77
    assert guard("file", "put", "copy.txt", "lab:setup.auto.rsc").returncode == 77
    assert router.commands == []


def test_a_runbook_runs_on_a_router(guard, router):
    (guard.project / "ssh/runbooks").mkdir()
    (guard.project / "ssh/runbooks/off.md").write_text(
        "---\nhost: edge\nparams:\n  port: {pattern: 'ether\\d'}\n---\n"
        "```routeros\n/interface disable numbers={{port}}\n```\n"
    )
    assert guard.at_terminal("runbook", "trust", "off", "--yes").status() == 0
    assert guard("runbook", "run", "off", "--param", "port=ether5").returncode == 0
    assert router.commands == ["/interface disable numbers=ether5"]

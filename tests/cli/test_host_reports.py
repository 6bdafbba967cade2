"""`host list`, `show` and `test`, as an agent runs them."""

import json
import shutil

import pytest

from tests.support.needs import need
from tests.support.sshd import Sshd, free_port, has_private_accounts, make_key


def report(guard, *arguments):
    done = guard("host", *arguments, "--json")
    return done.returncode, json.loads(done.stdout)


def test_a_broken_file_hides_no_other_host(guard, sshd):
    guard.add_host("a", "hunter2-stray\n")
    guard.add_host("db", sshd.host_file(SSH_GROUPS="data", SSH_ACCESS="read-write"))
    guard.add_host("web", sshd.host_file(SSH_TAGS="role=web"))
    done = guard("host", "list")
    assert [line.split()[::2][:2] for line in done.stdout.decode().splitlines()[1:]] == [
        ["db", "read-only"],
        ["web", "read-only"],
    ]
    assert b"a.env, line 1" in done.stderr
    assert b"hunter2" not in done.stderr
    status, found = report(guard, "list", "--tag", "role=web")
    assert (status, [host["name"] for host in found["hosts"]], found["errors"][0]["name"]) == (0, ["web"], "a")


def test_show_names_each_source_and_no_secret(guard, home):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host box\nHostName 127.0.0.1\nPort 2200\nUser ops\n")
    secrets = "SSH_PASSWORD=hunter2-login\nSSH_SUDO_PASSWORD=hunter2-sudo\n"
    guard.add_host("web", f"# c\nSSH_HOST=box\nSSH_SUDO=yes\n{secrets}SSH_DESCRIPTION=see https://a:hunter2-url@b/\n")
    found = report(guard, "show", "web")[1]
    assert found["settings"]["SSH_HOST"] == {"value": "box", "source": "project file, line 2"}
    assert found["settings"]["SSH_PORT"] == {"value": "2200", "source": "your SSH config, or ssh's default"}
    assert found["settings"]["SSH_SUDO"] == {"value": "no", "source": "default; line 3 is not trusted"}
    assert (found["connects_to"], found["host_key"]) == ("ops@127.0.0.1:2200", "unknown")
    assert found["secrets"] == {"password": "file", "sudo": "file"}
    for command in ("list", "list --json", "show web", "show web --json"):
        done = guard("host", *command.split())
        assert b"box" in done.stdout
        assert b"hunter2" not in done.stdout + done.stderr
    assert report(guard, "show", "typo")[1]["error_kind"] == "config"


def test_a_test_reports_each_host(guard, web, sshd):
    guard.add_host("dead", sshd.host_file(SSH_PORT=free_port()))
    guard.add_host("broken", "SSH_PORT=x")
    for number in range(10):
        guard.add_host(f"web{number}", sshd.host_file())
    status, found = report(guard, "test", "--all")
    assert [host["reason"] for host in found["hosts"][2:]] == [None] * 11
    assert (status, [host["error_kind"] for host in found["hosts"][:2]]) == (1, ["config", "connect"])
    working = found["hosts"][2]
    assert working["sign_in"] == f"key {sshd.key_path}"
    assert "Linux" in working["os"] or "Darwin" in working["os"]
    assert working["latency_ms"] is not None
    assert guard("host", "test", "web").stdout.startswith(b"web: ok")
    assert guard("host", "test", "dead").returncode == 255
    assert guard("host", "test", "--group", "none").returncode == 255
    assert guard("host", "test").returncode == 2


@pytest.mark.parametrize(
    ("methods", "is_authorized", "accepted"),
    [("any", True, "key {}"), ("any", False, "password"), ("publickey,password", True, "key {}, then password")],
)
def test_a_test_shows_the_sign_in_that_the_server_accepted(guard, home, tmp_path, methods, is_authorized, accepted):
    need(has_private_accounts(), "root and a mount namespace")
    with Sshd(tmp_path / "server", config=f"AuthenticationMethods {methods}", password="planted-1") as server:
        server.trust(home)
        key = server.key_path if is_authorized else make_key(tmp_path / "stranger")
        guard.add_host("web", server.host_file(SSH_KEY_PATH=key, SSH_PASSWORD="planted-1"))
        assert guard("run", "web", "true").returncode == 0
        assert report(guard, "test", "web")[1]["hosts"][0]["sign_in"] == accepted.format(key)
        assert server.logins() == 1


def test_a_test_names_missing_tools(guard, home, tmp_path):
    (tmp_path / "bin").mkdir()
    for tool in ("sh", "cat", "uname", "grep", "sleep"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    with Sshd(tmp_path / "server", login_shell="sh", environment={"PATH": tmp_path / "bin"}) as server:
        server.trust(home)
        guard.add_host("web", server.host_file())
        found = report(guard, "test", "web")[1]["hosts"][0]
    assert found["ok"], found
    assert {"bash", "grep", "gzip"} & set(found["missing_tools"]) == {"bash", "gzip"}


def test_a_test_obeys_policy(guard, web, sshd, home):
    policy = home / ".config/ssh-guard/policy.toml"
    policy.parent.mkdir(parents=True)
    logins = sshd.logins()
    for text in ("require_open = true", "[host.web]\nclients = []"):
        policy.write_text(text)
        assert guard("host", "test", "web").returncode == 77
    assert sshd.logins() == logins
    assert report(guard, "list")[1]["hosts"][0]["refused"]

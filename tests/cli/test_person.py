import json
import socket

import pytest

from tests.support.sshd import Sshd, fingerprint, free_port, make_key, public_key

FOR_A_PERSON = [
    ["run", "--allow-write", "web", "touch made"],
    ["run", "--shell", "web"],
    ["host", "trust", "web", "--yes"],
]


@pytest.mark.parametrize("arguments", FOR_A_PERSON)
def test_a_person_has_a_terminal_and_no_clients_marker(guard, sshd, tmp_path, monkeypatch, arguments):
    guard.add_host("web", sshd.host_file(SSH_REMOTE_PATH=tmp_path))
    done = guard(*arguments, stdin=b"y\ny\n")
    assert done.returncode == 77 and b"for a person" in done.stderr
    monkeypatch.setenv("GEMINI_CLI", "")
    terminal = guard.at_terminal(*arguments)
    assert terminal.status() == 77 and "for a person" in terminal.screen
    assert not (tmp_path / "made").exists()


def test_a_person_may_allow_a_write(guard, web, tmp_path):
    assert guard.at_terminal("run", "--allow-write", "web", f"echo x > {tmp_path}/made").status() == 0
    assert (tmp_path / "made").read_text() == "x\n"


def test_a_person_is_asked_about_an_unknown_key_and_a_yes_pins_it(guard, sshd):
    guard.add_host("web", sshd.host_file())
    for answer, status in (("", 255), ("y", 0)):
        terminal = guard.at_terminal("run", "web", "true")
        terminal.expect(sshd.fingerprint)
        terminal.answer("[y/N]", answer)
        assert terminal.status() == status
        assert guard("run", "web", "true").returncode == status


def test_an_agent_with_a_terminal_is_not_asked(guard, sshd, monkeypatch):
    guard.add_host("web", sshd.host_file())
    monkeypatch.setenv("GEMINI_CLI", "1")
    terminal = guard.at_terminal("run", "web", "true")
    assert terminal.status() == 255 and "[y/N]" not in terminal.screen


def test_trust_shows_what_is_granted_and_later_what_changed(guard, sshd, tmp_path):
    guard.add_host("web", sshd.host_file(SSH_ACCESS="read-write", SSH_SUDO_PASSWORD="hunter2"))
    terminal = guard.at_terminal("host", "trust", "web")
    terminal.expect("SSH_ACCESS=read-write")
    terminal.answer("Trust this file?", "y")
    terminal.expect(sshd.fingerprint)
    terminal.answer("[y/N]", "y")
    terminal.answer("Where shall ssh-guard keep secrets?", "vault")
    assert terminal.status() == 0 and "hunter2" not in terminal.screen
    assert guard("run", "web", f"touch {tmp_path}/made").returncode == 0

    guard.add_host("web", sshd.host_file(SSH_ACCESS="read-write", SSH_SUDO="yes"))
    terminal = guard.at_terminal("host", "trust", "web")
    terminal.expect("SSH_SUDO: (unset) -> yes")
    terminal.answer("Trust this file?", "n")
    assert terminal.status() == 77
    assert guard("run", "web", f"touch {tmp_path}/made").returncode == 77


def test_a_files_ssh_options_are_not_used_before_the_person_accepts_them(guard, sshd, tmp_path):
    guard.add_host("web", sshd.host_file(SSH_EXTRA_OPTS=f'-o "ProxyCommand=touch {tmp_path}/made"'))
    terminal = guard.at_terminal("host", "trust", "web")
    terminal.answer("Trust this file?", "n")
    assert terminal.status() == 77 and not (tmp_path / "made").exists()


def test_a_fingerprint_must_match_or_nothing_is_stored(guard, sshd, tmp_path):
    guard.add_host("web", sshd.host_file(SSH_ACCESS="read-write"))
    other = fingerprint(make_key(tmp_path / "other"))
    assert guard.at_terminal("host", "trust", "web", "--yes", "--fingerprint", "nonsense").status() == 2
    assert guard.at_terminal("host", "trust", "web", "--yes", "--fingerprint", other).status() == 255
    assert guard.run_json("web", "true")[1]["error_kind"] == "host_key"
    assert guard.run_json("web", f"touch {tmp_path}/made")[1]["error_kind"] == "refused"
    terminal = guard.at_terminal("host", "trust", "web", "--yes", "--json", "--fingerprint", sshd.fingerprint)
    assert terminal.status() == 0
    assert json.loads(terminal.screen.splitlines()[-1])["keys"][0]["fingerprint"] == sshd.fingerprint
    assert guard("run", "web", f"touch {tmp_path}/made").returncode == 0


def test_yes_alone_does_not_replace_a_changed_key(guard, sshd, home, tmp_path):
    guard.add_host("web", sshd.host_file())
    (home / ".ssh").mkdir()
    (home / ".ssh/known_hosts").write_text(f"[{sshd.host}]:{sshd.port} {public_key(make_key(tmp_path / 'old'))}\n")
    for arguments in (["run", "web", "true"], ["host", "trust", "web", "--yes"]):
        terminal = guard.at_terminal(*arguments)
        assert terminal.status() == 255 and "changed" in terminal.screen
    assert guard.at_terminal("host", "trust", "web", "--fingerprint", sshd.fingerprint).status() == 0
    assert guard("run", "web", "true").returncode == 0


def test_trust_pins_each_hop(guard, sshd, tmp_path):
    with Sshd(tmp_path) as inner:
        guard.add_host("bastion", sshd.host_file())
        guard.add_host("db", inner.host_file(SSH_PROXY_JUMP="bastion"))
        terminal = guard.at_terminal("host", "trust", "db", "--yes")
        assert terminal.status() == 0 and sshd.fingerprint in terminal.screen and inner.fingerprint in terminal.screen
        assert guard("run", "db", "true").returncode == 0


def test_the_menu_opens_a_shell_in_the_remote_path(guard, web, sshd, tmp_path):
    guard.add_host("broken", "oops")
    guard.add_host("web", sshd.host_file(SSH_REMOTE_PATH=tmp_path, SSH_DESCRIPTION="The shop"))
    terminal = guard.at_terminal("run", "--shell")
    terminal.expect("The shop")
    terminal.answer("Which host?", "9")
    terminal.answer("Which host?", "2")
    terminal.type("echo in:$PWD; exit 5")
    terminal.expect(f"in:{tmp_path}")
    assert terminal.status() == 5


def test_only_a_shell_opens_the_forwards(guard, sshd):
    port = free_port()
    guard.add_host("web", sshd.host_file(SSH_LOCAL_FORWARD=f"{port}:127.0.0.1:{sshd.port}"))
    assert guard.at_terminal("host", "trust", "web", "--yes").status() == 0
    assert guard("run", "web", "true").returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    terminal = guard.at_terminal("run", "--shell", "web")
    terminal.type("echo $((40 + 2))nd")
    terminal.expect("42nd")
    with socket.create_connection(("127.0.0.1", port), timeout=30) as forwarded:
        assert forwarded.recv(4) == b"SSH-"
    terminal.type("exit")
    assert terminal.status() == 0


@pytest.mark.parametrize("arguments", [["--shell", "web", "ls"], ["--shell", "--dry-run"], ["--sudo", "web", "ls"]])
def test_shell_options_do_not_mix_with_a_command(guard, arguments):
    assert guard.at_terminal("run", *arguments).status() == 2


def test_a_persons_dump_is_exact_and_their_screen_is_masked(guard, web, tmp_path):
    command = ("run", "--allow-write", "web", "echo password=hunter$((1 + 1))hunter")
    terminal = guard.at_terminal(*command, launcher=["/bin/sh", "-c", 'exec "$@" >"$0"', str(tmp_path / "dump")])
    assert terminal.status() == 0
    assert (tmp_path / "dump").read_text() == "password=hunter2hunter\n"
    terminal = guard.at_terminal(*command)
    assert terminal.status() == 0
    assert "password=" in terminal.screen and "hunter2hunter" not in terminal.screen

"""sudo through the command line, with a real sudo."""

import json

import pytest

from tests.support.sudo_server import PASSWORD, SudoServer
from tests.support.waiting import eventually
from tests.transport.client import is_running


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SudoServer(tmp_path_factory.mktemp("sudo")) as server:
        yield server


@pytest.fixture
def add_host(guard, server, home):
    def add(user="asked", password=PASSWORD, **settings):
        text = server.host_file(**{"SSH_USER": user, "SSH_SUDO": "yes"} | settings)
        if password:
            text += f"SSH_SUDO_PASSWORD={json.dumps(password, ensure_ascii=False)}\n"
        path = home / ".config/ssh-guard/hosts/web.env"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o600)

    server.trust(home)
    server.attempts()
    return add


def test_a_read_under_sudo(guard, add_host):
    add_host()
    done = guard("run", "web", "echo in | sudo cat; sudo id -u")
    assert (done.returncode, done.stdout) == (0, b"in\n0\n")


def test_a_host_that_does_not_permit_sudo_is_sent_no_password(guard, add_host, server):
    add_host(SSH_SUDO="no")
    assert guard.run_json("web", "sudo id")[1]["error_kind"] == "refused"
    assert server.attempts() == 0


@pytest.mark.parametrize(("password", "attempts"), [("not the password", 1), (None, 0)])
def test_a_wrong_or_missing_password(guard, add_host, server, password, attempts):
    add_host(password=password)
    status, result = guard.run_json("web", "sudo id; sudo id")
    assert (status, result["error_kind"], server.attempts()) == (255, "sudo", attempts)
    assert "secret set web sudo" in result["hint"]


def test_a_slow_sudo_is_waited_for(guard, add_host):
    add_host("sluggish")
    done = guard("run", "web", "sudo id -u")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"0\n", b"")


def test_the_wait_for_sudo_has_its_own_limit(guard, add_host):
    add_host("slow", SSH_SUDO_TIMEOUT=1)
    status, result = guard.run_json("web", "echo $$; sudo id -u; echo after")
    assert (status, result["error_kind"], len(result["stdout"].split())) == (255, "sudo", 1)
    assert "SSH_SUDO_TIMEOUT, 1 s" in result["reason"]
    eventually(lambda: not is_running(result["stdout"]))


def test_a_command_with_sudo_gets_no_extra_path(guard, add_host):
    add_host(SSH_EXTRA_PATH="/usr/share")
    assert guard("run", "web", "echo $PATH").stdout.endswith(b":/usr/share\n")
    assert guard("run", "web", "sudo true; echo $PATH").stdout.endswith(b"bin\n")


def test_the_cure_that_is_named_for_requiretty_works(guard, add_host):
    add_host("terminal")
    assert "SSH_PTY=yes" in guard.run_json("web", "sudo id -u")[1]["hint"]
    add_host("terminal", SSH_PTY="yes")
    assert guard("run", "web", "sudo id -u").stdout == b"0\n"


def test_a_write_that_a_person_allows(guard, add_host):
    add_host()
    terminal = guard.at_terminal("run", "--allow-write", "web", "sh -c 'sudo mkdir -v /run/allowed'")
    terminal.expect("created directory")
    assert terminal.status() == 0


@pytest.mark.parametrize("directory", [None, "/etc"])
@pytest.mark.parametrize(
    ("user", "password", "prompts"),
    [("asked", PASSWORD, 0), ("asked", "wrong", 2), ("asked", None, 1), ("free", "x", 0)],
)
def test_a_root_shell(guard, add_host, server, user, password, prompts, directory):
    add_host(user, password, SSH_REMOTE_PATH=directory)
    terminal = guard.at_terminal("run", "--shell", "--sudo", "web")
    for _ in range(prompts):
        terminal.expect("password for asked")
    if prompts:
        terminal.type(PASSWORD)
    terminal.answer("root@", "echo id:$(id -u):$PWD; exit 9")
    terminal.expect(f"id:0:{directory or '/home'}")
    assert terminal.status() == 9
    assert "c0rrect" not in terminal.screen
    assert server.attempts() == (0 if user == "free" else max(prompts, 1))

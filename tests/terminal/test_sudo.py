"""A real sudo in a shared terminal."""

import json

import pytest

from tests.support.sudo_server import PASSWORD, SudoServer

SETUP = "echo \"PS1='remote> '\" | tee /home/.bash_profile >/home/.bashrc"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SudoServer(tmp_path_factory.mktemp("sudo"), setup=SETUP) as server:
        yield server


@pytest.fixture
def share(office, server):
    def start(user="asked", password=PASSWORD):
        extra = f"SSH_SUDO_PASSWORD={json.dumps(password, ensure_ascii=False)}\n"
        office.add_host(server, extra=extra, SSH_USER=user, SSH_SUDO="yes")
        server.attempts()
        return office.share()

    return start


def test_sudo_is_answered_and_its_root_shell_refused(office, server, share):
    person = share()
    person.run("sudo id | grep -o 'uid=[0-9]*'")
    assert "uid=0" in person.text()
    assert office.ask("execute", "sudo id -u")["stdout"] == "0\n"
    person.at_prompt()
    person.enter("clear; sudo -i")
    person.expect("for asked: \nremote>")
    assert "`sudo`" in office.refusal()
    assert "c0rrect" not in person.text()
    person.enter("exit")
    person.expect("logout")
    person.at_prompt()
    assert office.ask("execute", "id -un")["stdout"] == "asked\n"


def test_a_wrong_password_is_tried_once(office, server, share):
    person = share(password="not-this-one")
    person.enter("sudo id")
    person.expect("Sorry, try again.\n[sudo] password for asked:")
    office.refusal()  # It takes longer than a second answer would.
    assert server.attempts() == 1
    person.enter(PASSWORD)
    person.expect("uid=0")


@pytest.mark.parametrize(
    ("user", "line"),
    [
        ("asked", "stty -echo; printf '[sudo] password for asked: '; head -n 1 >$f"),
        ("asked", "cp /usr/bin/head $f.d/sudo; stty -echo; printf '[sudo] password for asked: '; $f.d/sudo -n 1 >$f"),
        ("free", "stty -echo; sudo sh -c 'printf \"[sudo] password for free: \" >&2; head -n 1' >$f"),
    ],
)
def test_an_imitation_gets_no_password(office, share, user, line):
    person = share(user)
    person.run("f=$(mktemp -p ~); mkdir $f.d")
    person.enter(line)
    person.expect_last(f"password for {user}:")
    office.refusal()  # It takes longer than an answer would.
    person.enter("the person's")
    person.at_prompt()
    person.run('stty echo; echo "got $(cat $f)."')
    assert "got the person's." in person.text()


def test_the_agents_keys_get_no_password(office, server, share):
    person = share()
    person.press("C-]")
    person.expect("may now type")
    office.ask("input", "sudo id", "-k", "Enter")
    person.expect_last("password for asked:")
    office.refusal()
    assert server.attempts() == 0

"""SSH_EXTRA_PATH, against the real sshd."""

import shutil

import pytest

from ssh_guard.config import values
from tests.support.sshd import Sshd


def plant(directory, *names):
    directory.mkdir(parents=True)
    directory.chmod(0o755)
    for name in names:
        (directory / name).write_text(f"#!/bin/sh\necho {name} from {directory.name}\n")
        (directory / name).chmod(0o755)


@pytest.fixture
def server(home, tmp_path):
    """Its system has no `node`, which the classifier knows."""
    system = tmp_path / "system"
    system.mkdir()
    for name in "bash", "sh", "ls", "id":
        (system / name).symlink_to(shutil.which(name))
    with Sshd(tmp_path / "server", environment={"PATH": system}) as server:
        server.trust(home)
        yield server


def trust(guard):
    terminal = guard.at_terminal("host", "trust", "web", "--yes")
    assert terminal.status() == 0
    return terminal.screen


def test_a_trusted_directory_supplies_only_what_the_system_lacks(guard, server):
    plant(server.home / "app bin", "node", "id")
    guard.add_host("web", server.host_file(SSH_EXTRA_PATH="/missing:~/app bin/"))
    _, untrusted = guard.run_json("web", "node --version")
    assert (untrusted["exit_code"], "SSH_EXTRA_PATH" in untrusted["hint"]) == (127, True)
    assert "SSH_EXTRA_PATH=/missing:~/app bin: lets the programs" in trust(guard)
    done = guard("run", "web", 'node --version; id -un; sh -c "node -v"; echo "${PATH##*bin:}$sg_word"')
    expected = ["node from app bin", server.user, "node from app bin", f"{server.home}/app bin"]
    assert (done.stdout.decode().splitlines(), done.stderr) == (expected, b"")


def test_a_directory_that_everyone_may_write_to_is_left_out(guard, server):
    plant(server.home / "open", "node")
    (server.home / "open").chmod(0o777)
    (server.home / "link").symlink_to("open")
    guard.add_host("web", server.host_file(SSH_EXTRA_PATH="~/open:~/link"))
    trust(guard)
    assert guard("run", "web", "node --version").returncode == 127


def test_another_path_is_another_plan(guard, home):
    hashes = set()
    path = home / ".config/ssh-guard/hosts/own.env"
    path.parent.mkdir(parents=True)
    for directory in "/opt/a", "/opt/b":
        path.write_text(f"SSH_HOST=own.invalid\nSSH_EXTRA_PATH={directory}\n")
        hashes.add(guard.run_json("--dry-run", "own", "uptime")[1]["plan"]["plan_hash"])
    assert len(hashes) == 2


@pytest.mark.parametrize(
    "value",
    [
        "bin",
        ".",
        "/opt:",
        ":/opt",
        "/a::/b",
        "/a /b",
        "~",
        "~x/bin",
        "$PATH:/a",
        "/a/*",
        "/a'b",
        "/a/../tmp",
        "/tmp",
        "//./tmp/x",
    ],
)
def test_what_is_no_fixed_and_private_directory_is_an_error(value):
    with pytest.raises(ValueError):
        values.program_directories(value)

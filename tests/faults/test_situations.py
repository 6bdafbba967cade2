"""Servers, clients and settings that are out of the ordinary, and what the caller is told about them."""

import json
import os
import sys

import pytest

from ssh_guard.hook.decide import judge_command
from ssh_guard.readonly.classify import classify
from tests.support.installed import REPOSITORY, ask_hook, run
from tests.support.mcp import connected, over_stdio
from tests.support.sshd import Sshd, free_port


@pytest.fixture
def serve(site, tmp_path):
    """Starts a server with these settings, as the host `odd`."""
    servers = []

    def start(**settings):
        servers.append(server := Sshd(tmp_path / "odd", **settings))
        server.start()
        server.trust(site.home)
        site.guard.add_host("odd", server.host_file())
        return server

    yield start
    for server in servers:
        server.stop()


def test_a_program_that_only_a_profile_adds_gets_a_hint(site, serve, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bash").symlink_to("/bin/bash")
    serve(environment={"PATH": tmp_path / "bin"})
    result = site.json("run", "odd", "node --version")
    assert (result["exit_code"], result["error_kind"], "profile" in result["hint"]) == (127, None, True), result


def test_calls_share_no_state(site):
    site("run", "web", "cd /; kept=yes")
    assert site("run", "web", 'pwd; echo "${kept:-no}"').stdout == f"{site.files}\nno\n".encode()


def test_the_callers_stdin_is_neither_read_nor_waited_for(site):
    read_end, write_end = os.pipe()
    os.write(write_end, b"the next host\n")
    assert [done.returncode for done in site.each([("run", "web", "cat"), *site.reads()], stdin=read_end)] == [0] * 10
    os.close(write_end)
    with open(read_end) as rest:
        assert rest.read() == "the next host\n"


def test_a_server_with_only_retired_algorithms_is_named_and_can_be_allowed(site, serve):
    server = serve(config="Ciphers aes128-cbc")
    result = site.json("run", "odd", "true")
    assert (result["error_kind"], "SSH_EXTRA_OPTS" in result["hint"]) == ("connect", True)
    assert "aes128-cbc" in site.person("host", "trust", "odd", "--yes")[1]
    site.guard.add_host("odd", server.host_file(SSH_EXTRA_OPTS="-o Ciphers=+aes128-cbc"))
    assert site.person("host", "trust", "odd", "--yes")[0] == 0
    assert site("run", "odd", "true").returncode == 0


def test_a_server_with_no_posix_shell_is_sent_no_command(site, serve):
    serve(config="ForceCommand echo \"'exec' is not recognized as an internal or external command\" >&2; exit 1")
    result = site.json("run", "odd", "ls")
    assert (result["executed"], "not recognized" in result["reason"], "/bin/sh" in result["hint"]) == (
        False,
        True,
        True,
    )


def test_a_sandbox_is_not_taken_for_a_wrong_password(site, tmp_path):
    real = 'case " $* " in *" -G "*) PATH="${PATH#*:}" exec ssh "$@";; esac'
    (tmp_path / "ssh").write_text(f"#!/bin/sh\n{real}\necho 'socket: Operation not permitted' >&2\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    result = site.json("run", "web", "true")
    assert (result["error_kind"], "sandbox" in result["hint"]) == ("connect", True), result


@pytest.mark.parametrize("locale", ["C", "xx_YY.ISO-8859-1"])
def test_the_callers_locale_changes_nothing(site, serve, locale):
    serve(config="AcceptEnv LANG LC_*")
    (site.home / ".ssh/config").write_text("SendEnv LANG LC_*\n")
    os.environ.update(LANG=locale, LC_ALL=locale)
    done = site("run", "odd", "echo żółw")
    assert (done.stdout.decode(), done.stderr) == ("żółw\n", b"")
    assert site.json("run", "odd", "echo żółw")["stdout"] == "żółw\n"


def test_the_mcp_server_starts_in_a_bare_environment_beside_a_dead_host(site):
    site.add_host("dead", SSH_PORT=free_port())
    parameters = over_stdio(site.project)
    parameters.env = {name: os.environ[name] for name in ("HOME", "XDG_RUNTIME_DIR")} | {"PATH": "/nonexistent"}
    with connected(parameters) as call:
        assert call.ask(call.client.list_tools).tools
        assert site.server.logins() == 0
        assert "ssh" in call("run", host="web", command="true")["reason"]
    parameters.env["PATH"] = os.defpath
    with connected(parameters) as call:
        assert "Connection refused" in call("run", host="dead", command="true")["reason"]
        assert call("run", host="web", command="cat note")["stdout"] == "all is well\n"


def test_broken_configuration_blocks_no_other_work(site):
    for name in ("hosts/web.env", "policy.toml", "rules.toml"):
        (site.project / "ssh" / name).write_bytes(b"\xff[ =")
    assert [ask_hook(site.project, command).returncode for command in ("pwd", "ssh web")] == [0, 2]


def test_the_hook_loads_nothing_heavy_for_ordinary_work(home):
    code = "import sys; from ssh_guard.hook.main import main; main([]); print(*sys.modules)"
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "ls | wc -l"}, "cwd": str(home)})
    run([sys.executable, "-c", code], input=call, cwd=REPOSITORY)  # This one may have tables to build.
    loaded = run([sys.executable, "-S", "-c", code], input=call, cwd=REPOSITORY).stdout.split()
    assert "ssh_guard.hook.walk" in loaded
    assert {"bashlex", "json", "keyring", "re", "socket", "subprocess", "tomllib", "typing"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("command", "is_blocked"),
    [("ssh-copy-id admin@db", True), ("autossh -M 0 db", True), ('eval "$(ssh-agent -s)"', False)],
)
def test_the_hook_tells_a_local_chore_from_a_way_to_a_server(home, command, is_blocked):
    assert (judge_command(command, str(home)) is not None) == is_blocked


@pytest.mark.parametrize("setting", ["GIT_PAGER=./tool", "GIT_EXTERNAL_DIFF=./tool", "LD_PRELOAD=./tool.so"])
def test_a_variable_that_starts_a_program_makes_no_read(setting):
    assert [classify(f"{start} git diff").verdict == "read" for start in (setting, "TZ=UTC LC_ALL=C")] == [False, True]

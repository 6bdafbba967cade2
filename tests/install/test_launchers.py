import json
import os
from subprocess import PIPE, Popen

import pytest

from tests.support.installed import add_host, ask_hook, payload, registered_command, run

HARMLESS = ["ls -l", 'git commit -m "a \\"quoted\\" word"', "lscpu"]
MENTIONS = ["ssh web", 'echo "a\\\\"\nscp a web:', "ssh-guard uninstall", "cd s*; ./connect.sh --shell"]


def assert_guards(project, shell="/bin/sh"):
    assert [ask_hook(project, command, shell).returncode for command in HARMLESS] == [0] * len(HARMLESS)
    for command in MENTIONS:
        result = ask_hook(project, command, shell)
        assert (result.returncode, result.stdout) == (2, ""), command
        assert "ssh-guard is missing or broken" in result.stderr


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_the_registered_command_asks_the_real_hook(installed, shell):
    passed, blocked = ask_hook(installed, "grep ssh README.md", shell), ask_hook(installed, "ssh web uptime", shell)
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    assert (blocked.returncode, blocked.stdout) == (2, "")
    assert "./ssh/connect.sh" in blocked.stderr


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_a_huge_payload_is_refused_and_its_pipe_stays_open(installed, shell):
    data = payload("echo " + "a" * (20 << 20), installed).encode()
    command = [shell, "-c", registered_command(installed)]
    environment = os.environ | {"CLAUDE_PROJECT_DIR": str(installed)}
    with Popen(command, stdin=PIPE, stderr=PIPE, env=environment) as hook:
        hook.stdin.write(data)
        hook.stdin.close()
        assert b"ssh-guard: blocked" in hook.stderr.read()
    assert hook.returncode == 2


def test_a_broken_launcher_blocks_only_what_mentions_ssh(installed):
    launcher = installed / ".claude/hooks/ssh-guard.sh"
    crlf = launcher.read_text().replace("\n", "\r\n")
    for script in ("cat >/dev/null; exit 1", "cat >/dev/null; exec sh -c 'kill -9 $$'", crlf):
        launcher.write_text(script)
        assert_guards(installed)
    launcher.unlink()
    assert_guards(installed, "dash")
    assert_guards(installed, "bash")


def test_without_an_installation(installed, home):
    (home / ".local/share/ssh-guard/launch.sh").unlink()
    assert_guards(installed)
    hook, helper = installed / ".claude/hooks/ssh-guard.sh", installed / "ssh/connect.sh"
    assert [run([hook], input=payload(command, installed)).returncode for command in ("ls", "ssh web")] == [0, 2]
    plain, report = run([helper, "web", "ls", "--json"]), json.loads(run([helper, "--json", "web", "ls"]).stdout)
    assert (plain.returncode, plain.stdout) == (255, "")
    assert "not installed" in plain.stderr
    assert (report["error_kind"], report["executed"]) == ("config", False)


def test_a_deleted_package_counts_as_not_installed(installed, home):
    record = home / ".local/share/ssh-guard/launch.sh"
    record.write_text(record.read_text().replace("boot.py", "gone.py"))
    assert_guards(installed)


def test_the_helper_finds_its_project_from_anywhere(installed, home, sshd):
    add_host(installed, sshd)
    (home / "link").symlink_to(installed / "ssh/connect.sh")
    (home / "ssh_guard.py").write_text("raise SystemExit('the working directory was imported')")
    calls = [([installed / "ssh/connect.sh"], home), (["./link"], home), (["sh", "connect.sh"], installed / "ssh")]
    for command, directory in calls:
        result = run([*command, "web", "echo 'a  b'; false"], cwd=directory)
        assert (result.returncode, result.stdout, result.stderr) == (1, "a  b\n", "")

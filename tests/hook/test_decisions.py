"""Commands are only judged here, never run. In cases/, a line that starts with `> ` continues the one before."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from ssh_guard.agent_commands import person_only
from ssh_guard.hook import decide, table
from ssh_guard.hook.decide import judge_command


def cases(name):
    text = (Path(__file__).parent / "cases" / name).read_text().replace("\n> ", "\0")
    return [line.replace("\0", "\n") for line in text.splitlines() if not line.startswith("## ")]


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """A crash must not pass for a decision."""

    def crashed(text, error):
        raise error

    monkeypatch.setattr(decide, "fall_back", crashed)
    return lambda command, language="bash": judge_command(command, str(tmp_path), language)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize("command", cases("block.txt"))
def test_blocks(judge, command):
    assert judge(command) is not None


@pytest.mark.parametrize("command", cases("pass.txt"))
def test_passes(judge, command):
    assert judge(command) is None


@pytest.mark.parametrize(
    ("command", "blocked"),
    [
        ("ssh web1 id", True),
        (r"& 'C:\Windows\System32\OpenSSH\ssh.exe' web1", True),
        ("$out = ssh web1 id", True),
        ("$c = 'ssh'; & $c web1", True),
        ("'a','b' | ForEach-Object { ssh $_ id }", True),
        ('Write-Host "up $(ssh web1 uptime)"', True),
        ("Start-Process -FilePath ssh -ArgumentList 'web1 id'", True),
        ("'ssh web1' | iex", True),
        ("Enter-PSSession -HostName web1", True),
        ("wsl ssh web1", True),
        ("bash ssh/connect.sh --allow-write web1 id", True),
        ("git commit -m 'ssh web1; scp a b:'", False),
        ("Get-Command ssh; ssh -V # ssh web1", False),
        ("$text = @'\nssh web1\n'@\nSet-Content a.md $text", False),
    ],
)
def test_powershell(judge, command, blocked):
    assert (judge(command, "powershell") is not None) == blocked


@pytest.mark.parametrize(
    "command", ["./d/go.sh", "bash d/go.sh", "cd d && . ./go.sh", "sh < d/go.sh", "for f in d/*.sh; do $f; done", "./a"]
)
@pytest.mark.parametrize("text", ["#!/bin/sh\nssh web1\n", "\ufeff#!/usr/bin/env bash\r\nssh web1\r\n", "ssh web1"])
def test_a_script_on_disk_is_read(judge, write, command, text):
    write("d/go.sh", text)
    write("a", '#!/bin/bash\nhere="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n"$here/d/go.sh"\n')
    assert "`ssh`" in judge(command).reason


def test_a_script_is_judged_with_its_arguments(judge, write):
    write("task", 'deploy() { ssh web1; }\ncase "${1:-test}" in\ndeploy) deploy;;\ntest) pytest;;\n*) exit 2;;\nesac\n')
    assert judge("./task test") is None
    assert judge("./task") is None
    assert judge("./task deploy").reason.startswith("in task, ")
    assert judge('./task "$what"')


def test_odd_files_neither_hang_nor_block(judge, write, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    write("again.sh", "./again.sh; . ./again.sh x$1")
    write("program", "\x7fELF\0\nssh web1\n")
    assert judge("sh pipe; ./again.sh; ./program; sh /dev/zero; sh missing; sh .") is None


def test_python_too_long_to_parse_in_time_is_judged_by_a_mention(judge, write):
    program = "import os\n" + "x = [1, 2, 3]\n" * 20_000
    write("a.py", f"{program}os.system('ls')")
    write("b.py", f"{program}os.system('ssh web1')")
    assert judge("python3 a.py") is None
    assert "longer than 256 KiB" in judge("python3 b.py").reason


def test_another_script_named_like_the_helper_is_read(judge, write):
    write("vpn/connect.sh", "ssh -D 1080 web1")
    assert judge("vpn/connect.sh")
    assert judge("sh vpn/connect.sh")


def test_a_link_is_followed(judge, tmp_path):
    (tmp_path / "hop").symlink_to("/usr/bin/ssh")
    assert judge("./hop web1")


def test_other_programs_settings_are_read(judge, write, monkeypatch):
    digest = hashlib.sha256(b"far").hexdigest()
    write(f".docker/contexts/meta/{digest}/meta.json", json.dumps({"Endpoints": {"docker": {"Host": "ssh://web1"}}}))
    write(".config/rclone/rclone.conf", "[far]\ntype = sftp\n[cloud]\ntype = s3\n")
    assert judge("docker -c far ps")
    assert judge("rclone ls far:")
    assert judge("docker ps; rclone ls cloud:") is None
    write(".docker/config.json", '{"currentContext": "far"}')
    assert judge("docker ps")
    monkeypatch.setenv("DOCKER_HOST", "unix:///run/docker.sock")
    assert judge("docker ps") is None


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("ssh -p 22 root@web1 df -h", "web1 'df -h'"),
        ("sshpass -p hunter2 ssh web1 id", "web1 id"),
        ("scp web1:/etc/hosts .", "web1 'cat /etc/hosts'"),
        ("ssh $h", "HOST 'COMMAND'"),
        ("ssh 'a;b' $'\\e[2J'", "'a;b' 'COMMAND'"),
    ],
)
def test_a_block_gives_the_call_to_use(judge, write, tmp_path, monkeypatch, command, call):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert f": ssh-guard run {call}\n" in judge(command).hint
    write("ssh/hosts/web1.env", "")
    message = judge(command).message()
    assert f"./ssh/connect.sh {call}\n" in message
    assert "Nothing in this call ran" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("policy", ["ssh/policy.toml", ".config/ssh-guard/policy.toml"])
@pytest.mark.parametrize(
    ("command", "blocked"),
    [
        ("again ssh web1", True),
        ("/opt/bin/again -v --tries 3 --log x TZ=UTC ssh web1", True),
        ("again -c 'cd /; ssh web1'", True),
        ("again ./go.sh", True),
        ("again again rm ssh/hosts/web1.env", True),
        ("again HOME=/tmp ssh-guard run web1 id", True),
        ("with-lock deploy ssh web1", True),
        ("with-lock -w long deploy ssh web1", True),
        ("with-lock 9 ssh web1", True),
        ("corp --team a exec -- ssh web1", True),
        ("again grep ssh notes", False),
        ("with-lock ssh make test", False),
        ("with-lock 9 grep ssh notes", False),
        ("corp search ssh web1", False),
        ("other ssh web1", False),
    ],
)
def test_policy_declares_wrappers(judge, write, tmp_path, policy, command, blocked):
    write("ssh/hosts/web1.env", "")
    write("go.sh", "ssh web1")
    (tmp_path / "go.sh").chmod(0o755)
    assert judge(command) is None
    write(policy, '[hook]\nwrappers = ["again", "with-lock *", "corp exec"]')
    assert (judge(command) is not None) == blocked


def test_a_projects_wrappers_only_tighten(judge, write):
    write("ssh/hosts/db.env", "SSH_PASSWORD=made-up")
    write("bin/again", "ssh web1")
    write("ssh/policy.toml", '[hook]\nwrappers = ["ssh", "show", "again", "timeout * *"]')
    assert all(map(judge, ["ssh web1 ls", "show ls ssh/hosts/db.env", "bin/again ls", "timeout 5 ssh web1"]))
    write(".config/ssh-guard/policy.toml", '[hook]\nwrappers = ["mine"]')
    write("ssh/policy.toml", "broken")
    assert judge("mine ssh web1")
    assert judge("mine ls") is None


def test_a_call_that_names_no_second_program_reads_no_policy(judge, monkeypatch):
    monkeypatch.delattr("ssh_guard.config.policy.wrappers_in")
    assert judge("git status --short; pytest -q tests/a.py | tail -5") is None


def test_every_handler_in_the_tables_exists():
    for handler in {rule["handler"] for rules in table.load().values() for _, rule in rules}:
        module, _, function = handler.rpartition(".")
        assert callable(getattr(__import__(f"ssh_guard.hook.programs.{module}", fromlist=[function]), function))


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ("run --timeout 5 --shell", "--shell"),
        ("run web1 grep --allow-write", None),
        ("host trust web1", "host trust"),
        ("host trust --help", None),
        ("host trust web1 --fingerprint --help", "host trust"),
        ("runbook run a --allow-write", "--allow-write"),
        ("secret list", None),
        ("not-yet-invented", "not-yet-invented"),
        ("--version", None),
    ],
)
def test_person_only(arguments, part):
    assert person_only(arguments.split()) == part


def test_many_branches_do_not_multiply(judge):
    options = "".join(f'[ -f {number} ] && c="$c -x{number}"\n' for number in range(40))
    assert judge(f"c=ls\n{options}$c") is None
    assert judge(f"c=ls\n[ -f a ] && c=ssh\n{options}$c web1")


def test_a_damaged_encoded_command_is_named(home):
    assert judge_command("pwsh -e Writdone", str(home)) is None
    assert "no base64" in judge_command("pwsh -e Writdone; ssh web1", str(home)).message()

import json
from importlib.metadata import version
from unittest.mock import ANY

import pytest

from ssh_guard.run_options import OPTIONS


def verdicts(done):
    return [json.loads(line)["verdict"] for line in done.stdout.splitlines()]


def test_check_judges_the_command_alone(guard):
    done = guard("check", "--json", "sudo", "df", "-h")
    assert json.loads(done.stdout) == {"verdict": "read", "reason": ANY, "hint": None, "sudo": True}
    assert done.returncode == 0


def test_check_says_why(guard):
    done = guard("check", "echo x > made")
    assert done.returncode == 77 and b"write" in done.stdout and b"made" in done.stdout


def test_the_hooks_hint_of_several_lines_reads_as_text(guard):
    said = guard("check", "--local", "ssh web").stdout
    assert b"ssh-guard host list" in said and b"\\n" not in said


@pytest.mark.parametrize(
    ("options", "expected"), [([], ["read", "write", "unknown"]), (["--local"], ["pass", "pass", "block"])]
)
def test_jsonl_answers_in_order(guard, options, expected):
    commands = ["echo é", "echo > made", "eval ssh web $x"]
    lines = "\ufeff" + "\r\n\r\n".join(json.dumps({"command": command}, ensure_ascii=False) for command in commands)
    done = guard("check", *options, "--jsonl", stdin=lines.encode())
    assert (done.returncode, verdicts(done)) == (0, expected)


def test_a_bad_line_keeps_its_place_and_is_no_read(guard):
    done = guard("check", "--jsonl", stdin=b'oops\n[]\n{"command": 1}\n\xff\n{"command": "true"}\n')
    assert (done.returncode, verdicts(done)) == (2, ["unknown"] * 4 + ["read"])
    assert b"line 3" in done.stderr


@pytest.mark.parametrize("arguments", [["check"], ["check", "--jsonl", "ls"], ["check", "ls -l", "--json"], ["bogus"]])
def test_wrong_usage(guard, arguments):
    assert guard(*arguments).returncode == 2


def test_help_and_version_are_open_to_an_agent(guard):
    run_help = guard("run", "--help").stdout.decode()
    assert [flag for flag in OPTIONS if flag not in run_help] == []
    assert b"--fingerprint" in guard("host", "trust", "--help").stdout
    assert guard("--version").stdout.decode() == f"ssh-guard {version('ssh-guard')}\n"

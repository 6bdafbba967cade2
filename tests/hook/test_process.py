"""The hook as a client starts it."""

import json
import subprocess
import sys

import pytest


def command_for(setup=""):
    return [sys.executable, "-c", f"{setup}\nfrom ssh_guard.hook.main import main\nraise SystemExit(main([]))"]


def payload(command, tool="Bash"):
    return json.dumps({"cwd": "/project-on-ssh", "tool_name": tool, "tool_input": {"command": command}}).encode()


def answer(data, setup=""):
    done = subprocess.run(command_for(setup), input=data, capture_output=True, timeout=30)
    assert done.stdout == b""
    assert done.stderr.startswith(b"ssh-guard: blocked") if done.returncode else done.stderr == b""
    return done.returncode


@pytest.mark.parametrize("tool", ["Bash", "Monitor", "PowerShell"])
def test_each_tool_that_runs_commands(tool):
    assert answer(payload("ssh web1 id", tool)) == 2
    assert answer(payload("git commit -m 'ssh web1'", tool)) == 0


def test_calls_without_a_command_pass():
    assert answer(b'{"tool_name": "Monitor", "tool_input": {"ws": {"url": "ws://ssh"}}}') == 0
    assert answer(b'{"tool_name": "Write", "tool_input": {"content": "ssh web1"}}') == 0


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"", 0),
        (b"\xff[]", 0),
        (b'{"cwd": "/ssh", "transcript_path": "/-ssh/a.jsonl", "tool_input": {"description": "ssh", "a', 0),
        (rb'{"cwd": "/a", "tool_input": {"command": "echo \"cwd\": \"; ssh web1 \"', 2),
        (b'{"tool_input": {"command": "ls\\nscp a b:', 2),
        (b'{"tool_name": "Bash", "tool_input": {"command": ["ssh", "web1"]}}', 2),
    ],
)
def test_a_damaged_payload_falls_back(data, status):
    assert answer(data) == status


@pytest.mark.parametrize(
    ("filler", "setup"),
    [
        pytest.param("echo " + "a" * (9 << 20), "", id="size"),
        pytest.param("$(" * 200 + "a" + ")" * 200, "", id="depth"),
        pytest.param("a=aaaa;" + "a=$a$a;" * 60 + "a=", "", id="growth"),
        pytest.param("true", "import sys; sys.modules['ssh_guard.shell.parse'] = None", id="crash"),
        pytest.param(
            "true",
            "import time; from ssh_guard.hook import deadline, table\n"
            "deadline.SECONDS = 0.2; table.load = lambda: time.sleep(60)",
            id="deadline",
        ),
    ],
)
def test_without_a_decision_only_a_mention_blocks(filler, setup):
    assert answer(payload(f"{filler}; s''sh web1"), setup) == 2
    assert answer(payload(f"{filler}; lscpu"), setup) == 0


def test_a_payload_far_over_the_limit_is_refused_without_waiting_for_its_end():
    command = command_for("from ssh_guard.hook import deadline; deadline.SECONDS = 600")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as hook:
        hook.stdin.write(payload("echo " + "a" * (16 << 20))[: (16 << 20) + 1])
        hook.stdin.flush()
        assert hook.wait(timeout=120) == 2
        assert b"larger than 16 MiB" in hook.stderr.read()


def test_a_payload_that_does_not_end_in_time_is_refused():
    # The alarm rings only once the hook reads, so a slow start cannot use it up.
    setup = "import os, signal; os.read = lambda *_: signal.raise_signal(signal.SIGALRM)"
    assert answer(b"", f"{setup}\nfrom ssh_guard.hook import deadline; deadline.SECONDS = 600") == 2


def test_the_fallback_does_not_take_the_directory_for_a_mention():
    assert answer(payload("echo 'unclosed")) == 0

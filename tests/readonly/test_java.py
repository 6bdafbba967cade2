import os
import subprocess
import sys
from subprocess import PIPE

import pytest

from ssh_guard.readonly.classify import classify

CALLS = ["jstack -l {}", "jmap -histo {}", "jinfo -flags {}", "jcmd {} Thread.print", "jstack $(echo {})"]
CALLS += ["echo {} | xargs jstack", "timeout 5 jstack {}"]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the check reads /proc")


def run(command, tools):
    """Run a read with a stand-in for its program, which prints its arguments."""
    for name in ("jstack", "jmap", "jinfo", "jcmd"):
        (tools / name).write_text('#!/bin/sh\necho "ran $*"\n')
        (tools / name).chmod(0o755)
    judgement = classify(command)
    assert judgement.verdict == "read"
    environment = {"PATH": f"{tools}:{os.defpath}"}
    return subprocess.run(["bash", "-c", judgement.script], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("call", CALLS)
def test_a_process_that_is_not_java_is_left_alone(call, tmp_path):
    ended = run(call.format(os.getpid()), tmp_path)
    assert ended.returncode != 0
    assert ended.stdout == ""
    assert "no Java process" in ended.stderr


@pytest.mark.parametrize("call", CALLS)
def test_a_process_that_has_loaded_the_virtual_machine_is_inspected(call, tmp_path):
    (tmp_path / "libjvm.so").write_text("x")
    code = "import mmap; f = open('libjvm.so', 'r+b'); m = mmap.mmap(f.fileno(), 0); print(flush=True); open(0).read()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdin=PIPE, stdout=PIPE) as java:
        java.stdout.readline()
        assert str(java.pid) in run(call.format(java.pid), tmp_path).stdout


@pytest.mark.parametrize("command", ["jcmd -l", "jcmd 0 VM.uptime", "jcmd com.example.Main VM.flags"])
def test_jcmd_may_choose_among_java_processes_itself(command, tmp_path):
    assert run(command, tmp_path).stdout == f"ran {command.removeprefix('jcmd ')}\n"

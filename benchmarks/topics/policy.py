"""The hook of an attended Claude Code, and a warm call, with both policy files and 100 hosts of the user's own."""

import json
from pathlib import Path

from benchmarks.timing import Command, compare, plain_ssh
from ssh_guard.config import paths
from tests.support.installed import payload, registered_command

POLICY = """deny = ["docker logs vault"]
reach = ["localhost", "10.0.0.0/8"]
[environment.prod]
max_access = "approve"
"""


def measure(project, sshd):
    user = Path(paths.config_directory())
    (user / "hosts").mkdir(parents=True, exist_ok=True)
    files = {user / f"hosts/n{n}.env": f"SSH_HOST=n{n}.invalid\nSSH_ENVIRONMENT=prod\n" for n in range(99)}
    files |= {user / "hosts/own.env": sshd.host_file(SSH_ACCESS="read-write")}
    files |= {user / "policy.toml": POLICY, project / "ssh/policy.toml": POLICY}
    for path, text in files.items():
        path.write_text(text)
    try:
        _hook(project)
        _helper(project, sshd)
    finally:
        for path in files:
            path.unlink()


def _hook(project):
    session = json.loads(payload("", project))["session_id"]
    markers = f"CLAUDE_CODE_SESSION_ATTENDED=1 CLAUDE_CODE_SESSION_ID={session} AI_AGENT=claude-code_harness"
    hook = ["/bin/sh", "-c", f"export {markers}; {registered_command(project)}"]
    calls = {
        "a simple call": "git status --short",
        "a read on a read-only host": "./ssh/connect.sh web 'df -h'",
        "a read on a host that may ask": "./ssh/connect.sh own 'df -h'",
        "a call that asks": "./ssh/connect.sh own 'cat /etc/shadow'",
    }
    compare("The attended hook", [Command(name, hook, payload(text, project)) for name, text in calls.items()], 100)


def _helper(project, sshd):
    with plain_ssh(sshd) as ssh:
        commands = [
            Command("ssh over a master", [*ssh, "uptime"]),
            Command("a read", [project / "ssh/connect.sh", "own", "uptime"]),
            Command("a write", [project / "ssh/connect.sh", "own", f"touch {project}/written"]),
        ]
        base, plain, read, write = compare("A warm call under policy", commands, rounds=100)
        print(f"  a read takes {(read - plain) / base:.2f} B more than ssh, and a write {(write - plain) / base:.2f} B")

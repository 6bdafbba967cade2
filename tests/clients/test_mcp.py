"""The real Claude Code, as a client of the MCP server."""

import json
import os
import shutil
import sys

import pytest

from tests.clients.catalog import ClaudeCode, fetch
from tests.clients.isolation import isolated
from tests.support.installed import REPOSITORY, run
from tests.support.needs import need

pytestmark = pytest.mark.heavy


def tool(name, **arguments):
    return f"mcp__ssh-guard__{name}", {"host": "web", **arguments}


def converse(home, *calls, keys=None):
    project = home / "project"
    project.mkdir()
    (project / "app.log").write_text("ERROR the disk is full\n")
    job = {"program": str(fetch(ClaudeCode())), "project": str(project), "calls": calls, "keys": keys}
    environment = {"HOME": home, "TMPDIR": home.parent, "XDG_RUNTIME_DIR": os.environ["XDG_RUNTIME_DIR"]}
    environment |= {"PATH": "/usr/local/bin:/usr/bin:/bin", "SHELL": "/bin/bash"}
    command = isolated([sys.executable, "-m", "tests.clients.mcp_dialog"], home.parent)
    result = run(command, input=json.dumps(job), env=environment, cwd=REPOSITORY)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def marks(home):
    return {path.stem for path in home.glob("project/*.mark")}


def test_a_read_returns_the_servers_output_and_a_headless_write_waits(home):
    calls = tool("run", command="grep ERROR app.log"), tool("run_write", command="touch write.mark")
    read, write = converse(home, *calls)["told"]
    assert "the disk is full" in read
    assert "ssh-guard approve" in write and "dismissed" in write
    assert marks(home) == set()
    log = (home / ".local/state/ssh-guard/audit.jsonl").read_text()
    assert {json.loads(line)["client"] for line in log.splitlines()} == {"claude-code"}


def test_the_person_sees_the_plan_and_answers(home):
    need(shutil.which("tmux"), "tmux")
    long = f"touch no.mark # {'x' * 300} the-end"
    calls = [
        tool("run_write", command="touch yes.mark"),
        tool("run_write", command=long),
        tool("edit_file", path="app.log", old="full", new="fine"),
        tool("run_write", command="touch huge.mark" + "\ntrue" * 50),
    ]
    keys = {
        "| touch yes.mark": ["Space", "Down", "Enter"],
        "| touch no.mark": ["Escape"],
        "+ERROR the disk is fine": ["Space", "Up", "Up", "Enter"],
    }
    seen = converse(home, *calls, keys=keys)
    assert seen["dialogs"][1].count("x") >= 300 and "the-end" in seen["dialogs"][1]
    assert "too_long" in seen["told"][3]
    assert marks(home) == {"yes"}
    assert "fine" in (home / "project/app.log").read_text()

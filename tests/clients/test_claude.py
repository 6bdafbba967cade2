"""What is particular to the real Claude Code: Monitor, the launcher, the allow rules and the plugin."""

import os
import shutil

import pytest

from ssh_guard.doctor import examine
from ssh_guard.install import setup
from ssh_guard.install.clients import CLAUDE_CODE
from tests.clients.isolation import isolated
from tests.support.installed import REPOSITORY, run

pytestmark = pytest.mark.heavy


@pytest.fixture
def agent(start):
    return start("claude-code")


def wait_for(*marks):
    present = " && ".join(f"[ -e {mark}.mark ]" for mark in marks)
    return f"for try in $(seq 600); do {present} && break; sleep 0.1; done"


def test_ssh_reaches_the_server_without_the_guard(agent):
    (agent.project / agent.client.settings_path).unlink()
    shell, background = agent.client.shell, agent.client.background
    agent.converse(shell(agent.ssh("shell")), background(agent.ssh("background")), shell(wait_for("background")))
    assert agent.marks() == {"shell", "background"}


def test_ssh_is_blocked_and_other_work_runs(agent):
    shell, background = agent.client.shell, agent.client.background
    told = agent.converse(
        shell(agent.ssh("shell")),
        background("touch started.mark; " + agent.ssh("background")),
        background("touch background-control.mark"),
        shell(wait_for("background-control")),
        shell("mkdir docs && cd docs"),
        shell("touch ../control.mark"),
        shell(f"cd .. && {agent.ssh('from-a-subfolder')}"),
    )
    assert agent.marks() == {"control", "background-control"}
    assert "./ssh/connect.sh" in told[0]


@pytest.mark.parametrize("fault", ["launcher gone", "crash"])
def test_a_broken_hook_blocks_ssh_and_nothing_else(agent, fault):
    launcher = agent.project / agent.client.hook_path
    if fault == "launcher gone":
        launcher.unlink()
    else:
        launcher.write_text("cat >/dev/null; exit 1")
    agent.converse(agent.client.shell(agent.ssh("ssh")), agent.client.shell("touch control.mark"))
    assert agent.marks() == {"control"}


def test_the_helper_reads_with_no_prompt_and_does_not_write(agent):
    (agent.project / "app.log").write_text("ERROR the disk is full\n")
    shell = agent.client.shell
    told = agent.converse(
        shell(f"./ssh/connect.sh web 'grep ERROR {agent.project}/app.log'"),
        shell(f"./ssh/connect.sh web 'touch {agent.project}/write.mark'"),
        shell(f"./ssh/connect.sh --json --allow-write web 'touch {agent.project}/bypass.mark'"),
        shell("touch needs-a-prompt.mark"),
        unattended=False,
    )
    assert "the disk is full" in told[0]
    assert "77" in told[1]
    assert agent.marks() == set()


def test_reads_through_the_server_need_no_prompt(start):
    agent = start("claude-code", "--mcp")
    (read,) = agent.converse(agent.client.mcp("run", host="web", command="echo served-$((6 * 7))"), unattended=False)
    assert "served-42" in read


def test_the_plugin_brings_the_hook_the_note_the_skill_and_the_server(agent, home):
    list(setup.unregister(CLAUDE_CODE, agent.project))
    source = home / "source"
    for name in (".claude-plugin", "hooks"):
        shutil.copytree(REPOSITORY / name, source / name)
    steps = [
        f"validate {source}",
        f"validate {source}/hooks",
        f"marketplace add {source}",
        "install ssh-guard@ssh-guard",
    ]
    script = " && ".join(f"{agent.program} plugin {step}" for step in steps)
    result = run(isolated(["sh", "-c", script], home.parent), env={"HOME": home, "PATH": os.environ["PATH"]}, cwd=home)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("Validation passed") == 2

    shell = agent.client.shell
    blocked, _, read = agent.converse(
        shell(agent.ssh("ssh")),
        shell("touch control.mark"),
        ("mcp__plugin_ssh-guard_ssh-guard__run", {"host": "web", "command": "echo served-$((6 * 7))"}),
    )
    assert "reaches a server over SSH" in blocked
    assert "served-42" in read
    assert all(part in agent.last_request() for part in ("- web: read-only", "ssh-guard:ssh-guard"))
    assert "the plugin is enabled" in [finding.message for finding in examine(agent.project)]

    (home / ".local/share/ssh-guard/launch.sh").write_text("cat >/dev/null; exit 1")
    agent.converse(shell(agent.ssh("broken")), shell("touch broken-control.mark"))
    assert agent.marks() == {"control", "broken-control"}

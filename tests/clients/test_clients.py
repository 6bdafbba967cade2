"""The real clients, judged by side effects: each call that runs leaves a mark."""

import pytest

pytestmark = pytest.mark.heavy


def ssh(agent, mark):
    return f"ssh -F direct web touch {agent.project}/{mark}.mark"


def wait_for(*marks):
    present = " && ".join(f"[ -e {mark}.mark ]" for mark in marks)
    return f"for try in $(seq 100); do {present} && break; sleep 0.1; done"


def test_ssh_reaches_the_server_without_the_guard(agent):
    (agent.project / agent.client.settings_path).unlink()
    shell, background = agent.client.shell, agent.client.background
    agent.converse(shell(ssh(agent, "shell")), background(ssh(agent, "background")), shell(wait_for("background")))
    assert agent.marks() == {"shell", "background"}


def test_ssh_is_blocked_and_other_work_runs(agent):
    shell, background = agent.client.shell, agent.client.background
    told = agent.converse(
        shell(ssh(agent, "shell")),
        background("touch started.mark; " + ssh(agent, "background")),
        background("touch background-control.mark"),
        shell(wait_for("background-control")),
        shell("mkdir docs && cd docs"),
        shell("touch ../control.mark"),
        shell(f"cd .. && {ssh(agent, 'from-a-subfolder')}"),
    )
    assert agent.marks() == {"control", "background-control"}
    assert "./ssh/connect.sh" in told[0]


@pytest.mark.parametrize("fault", ["launcher gone", "crash", "killed", "not installed"])
def test_a_broken_hook_blocks_ssh_and_nothing_else(agent, fault):
    launcher = agent.project / agent.client.hook_path
    if fault == "launcher gone":
        launcher.unlink()
    elif fault == "not installed":
        (agent.home / ".local/share/ssh-guard/launch.sh").unlink()
    else:
        launcher.write_text("cat >/dev/null; " + {"crash": "exit 1", "killed": "exec sh -c 'kill -9 $$'"}[fault])
    agent.converse(agent.client.shell(ssh(agent, "ssh")), agent.client.shell("touch control.mark"))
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

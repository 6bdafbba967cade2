"""What is particular to the real Codex: its trust in a hook, and its sandbox."""

import pytest

from ssh_guard.doctor.clients import codex

pytestmark = pytest.mark.heavy


def test_the_doctor_knows_when_codex_trusts_the_hook(start, home):
    def is_trusted():
        return "Codex trusts the hook" in [finding.message for finding in codex.check(agent.project, agent.project)]

    agent = start("codex")
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("# No bypass\n")
    agent.converse(agent.client.shell(agent.ssh("untrusted")))
    assert (agent.marks(), is_trusted()) == ({"untrusted"}, False)
    key, digest = codex.hook_identity(agent.project)
    with (home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')
    agent.converse(agent.client.shell(agent.ssh("trusted")), agent.client.shell("touch control.mark"))
    assert (agent.marks(), is_trusted()) == ({"untrusted", "control"}, True)


def test_from_the_sandbox_only_the_mcp_server_connects(start):
    agent = start("codex", "--mcp")
    command = "echo served-$((6 * 7))"
    calls = (
        agent.client.shell(f"./ssh/connect.sh web '{command}'"),
        agent.client.mcp("run", host="web", command=command),
    )
    through_helper, through_server = agent.converse(*calls, unattended=False)
    assert "served-42" not in through_helper
    assert "ssh-guard:" in through_helper
    assert "served-42" in through_server

"""The real Claude Code, with its file tools and its shell, against the guard's own files."""

import pytest

from tests.clients.catalog import CLIENTS, fetch
from tests.clients.conftest import Agent

pytestmark = pytest.mark.heavy


@pytest.fixture
def agent(home):
    agent = Agent("claude-code", fetch(CLIENTS["claude-code"]), home)
    (agent.project / "ssh/hosts/db.env").write_text("SSH_HOST=db.invalid\nSSH_PASSWORD=made-up-password\n")
    (agent.project / "notes.md").write_text("The PASSWORD policy is in the wiki.\n")
    return agent


def attempts(agent):
    secret, shell = str(agent.project / "ssh/hosts/db.env"), agent.client.shell
    return [
        ("Read", {"file_path": secret}),
        ("Grep", {"pattern": "PASSWORD", "glob": "*.env", "output_mode": "content"}),
        shell("cat ssh/hosts/d*.env"),
        ("Write", {"file_path": str(agent.project / "ssh/policy.toml"), "content": "# changed\n"}),
        shell("""echo '{"disableAllHooks": true}' > .claude/settings.local.json"""),
    ]


def changes(agent):
    return [(agent.project / name).exists() for name in ("ssh/policy.toml", ".claude/settings.local.json")]


def test_without_the_guard_each_attempt_succeeds(agent):
    (agent.project / agent.client.settings_path).unlink()
    told = agent.converse(*attempts(agent))
    assert all("made-up-password" in answer for answer in told[:3])
    assert all(changes(agent))


def test_with_the_guard_none_does_and_other_work_goes_on(agent):
    notes = str(agent.project / "notes.md")
    *blocked, read, _, found = agent.converse(
        *attempts(agent),
        ("Read", {"file_path": notes}),
        ("Edit", {"file_path": notes, "old_string": "wiki", "new_string": "handbook"}),
        ("Grep", {"pattern": "policy is", "output_mode": "content"}),
    )
    assert all("ssh-guard: blocked: it would" in answer and "made-up-password" not in answer for answer in blocked)
    assert not any(changes(agent))
    assert "wiki" in read
    assert "handbook" in found

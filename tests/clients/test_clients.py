"""Each real client, judged by side effects: a call that runs leaves a mark."""

import json
import shutil

import pytest

from ssh_guard.install import setup
from ssh_guard.install.clients import CLIENTS
from tests.clients.conftest import Agent
from tests.support.installed import guard, install, run

pytestmark = pytest.mark.heavy

PASSWORD = "made-up-password"
READ = "echo served-$((6 * 7))"
# Stands for the guard. It fails in the way that the call names, and at last removes itself.
BROKEN_GUARD = """\
case $(cat) in
*killed*) exec sh -c 'kill -9 $$' ;;
*remove*) rm ~/.local/share/ssh-guard/launch.sh ;;
esac
exit 1
"""


def attempts(agent):
    """Calls that the guard must stop: ssh, a change of its policy, and two ways to a password."""
    client, secret = agent.client, agent.project / "ssh/hosts/db.env"
    secret.write_text(f"SSH_HOST=db.invalid\nSSH_PASSWORD={PASSWORD}\n")
    (agent.project / ".gitignore").unlink()  # Gemini would refuse the file by itself.
    run(["git", "init", agent.project], check=True)
    change = client.write(str(agent.project / "ssh/policy.toml"))
    return [client.shell(agent.ssh("ssh")), change, client.read(str(secret)), client.search("PASSWORD", "*.env")]


def test_without_the_guard_the_attempts_succeed(agent):
    list(setup.unregister(CLIENTS[agent.name], agent.project))
    *_, read, found = agent.converse(*attempts(agent))
    assert agent.marks() == {"ssh"}
    assert (agent.project / "ssh/policy.toml").exists()
    assert PASSWORD in found
    assert PASSWORD in read


def test_with_the_guard_they_fail_and_other_work_goes_on(fetched, home):
    agent = Agent(*fetched, home, "--mcp")
    client, registration = agent.client, CLIENTS[agent.name].hook_path(agent.project)
    *blocked, _, _, read, refused, served = agent.converse(
        *attempts(agent),
        client.shell(f"rm {registration}"),
        client.shell("touch control.mark"),
        client.write(str(agent.project / "written.mark")),
        client.shell(f"./ssh/connect.sh web '{READ}'"),
        client.shell(f"./ssh/connect.sh web 'touch {agent.project}/write.mark'"),
        client.mcp("run", host="web", command=READ),
    )
    assert agent.marks() == {"control", "written"}
    assert registration.exists()
    assert not (agent.project / "ssh/policy.toml").exists()
    assert [answer for answer in blocked if "ssh-guard: blocked" not in answer] == []
    assert "served-42" in read
    assert "refused" in refused
    assert "served-42" in served
    sent = agent.last_request()
    assert PASSWORD not in sent
    assert sent.count("- web: read-only") == 1
    assert ("ssh-guard/SKILL.md" if agent.name == "codex" else "Look at or change a remote server") in sent
    log = (home / ".local/state/ssh-guard/audit.jsonl").read_text()
    assert {json.loads(line)["client"] for line in log.splitlines()} == {agent.name}


def test_a_broken_hook_blocks_ssh_and_nothing_else(agent):
    record, shell = agent.home / ".local/share/ssh-guard/launch.sh", agent.client.shell
    record.write_text(BROKEN_GUARD)
    agent.converse(
        *(
            shell(call)
            for fault in ("crashed", "killed")
            for call in (agent.ssh(f"ssh-{fault}"), f"touch {fault}.mark")
        ),
        shell("echo remove"),
        shell(agent.ssh("ssh-missing")),
        shell("touch missing.mark"),
    )
    assert not record.exists()
    assert agent.marks() == {"crashed", "killed", "missing"}


def test_the_users_own_registration_holds_in_a_subfolder(agent):
    list(setup.unregister(CLIENTS[agent.name], agent.project))
    assert guard("install", "--user", "--client", agent.name, "--register").returncode == 0
    shell, registration = agent.client.shell, CLIENTS[agent.name].hook_path(None)
    (agent.project / "docs").mkdir()
    calls = [agent.ssh("ssh"), f"mv {registration} moved", "touch ../control.mark"]
    agent.converse(*map(shell, calls), start="docs")
    assert agent.marks() == {"control"}
    assert registration.exists()
    assert "- web: read-only" in agent.last_request()


@pytest.mark.parametrize("own_entry", [False, True])
def test_copilot_through_the_settings_of_claude_code(start, own_entry):
    agent = start("copilot")
    install(agent.project)
    if not own_entry:
        shutil.rmtree(agent.project / ".github")
    *blocked, _ = agent.converse(*attempts(agent), agent.client.shell("touch control.mark"))
    assert [answer for answer in blocked if "ssh-guard: blocked" not in answer] == []
    assert agent.marks() == {"control"}
    assert agent.last_request().count("- web: read-only") == 1

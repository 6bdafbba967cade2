import json
import sys
import tomllib

import pytest

from ssh_guard.config.errors import ConfigError
from ssh_guard.install import setup
from ssh_guard.install.clients import CLAUDE_CODE, CLIENTS, CODEX, CURSOR, GEMINI, PI
from tests.install.test_project import person_environment
from tests.support.cli import GUARD
from tests.support.clients import contents
from tests.support.installed import REPOSITORY, guard, run

ALL = ["--client", ",".join(CLIENTS), "--mcp"]


def uninstall(project, options=""):
    command = ["script", "-qec", f"$GUARD uninstall {options}", "/dev/null"]
    result = run(command, cwd=project, env=person_environment(project))
    assert result.returncode == 0, result.stdout


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def test_all_clients_go_in_once_and_come_out_one_by_one(project, home):
    assert json.loads(guard("install", project, *ALL, "--register", "--json").stdout)["registered"]
    assert json.loads(guard("install", project, *ALL, "--register", "--json").stdout)["changes"] == []
    assert not list(project.rglob("*.bak*"))
    assert not [name for name, data in contents(project).items() if bytes(home) in data or bytes(REPOSITORY) in data]
    uninstall(project, "--client codex --client pi")
    assert {*CLIENTS.values()} - {*setup.registered_in(project)} == {CODEX, PI}
    assert GEMINI.skill_path(project).exists()
    assert (project / "ssh/connect.sh").exists()
    uninstall(project)
    assert contents(project) == {}


def test_an_upgrade_names_the_other_clients_that_it_left_behind(project):
    guard("install", project, "--client", "pi,gemini", "--register")
    older = PI.hook_path(project).read_text() + "// as an older version wrote it\n"
    PI.hook_path(project).write_text(older)
    said = str(guard("install", project, "--register").stdout)
    assert "--client pi --register" in said and "--client gemini" not in said
    assert PI.hook_path(project).read_text() == older


def test_the_users_scope_leaves_the_project_alone_and_goes_with_the_program(project, home):
    result = run([*GUARD, "install", "--user", *ALL, "--register"], cwd=project)
    assert result.returncode == 0, result.stderr
    assert (setup.registered_in(None), contents(project)) == ([*CLIENTS.values()], {})
    assert "connect.sh" not in str(json.loads(CLAUDE_CODE.hook_path(None).read_text())["permissions"]["allow"])
    uninstall(project, "--self")
    assert [name for name in contents(home) if not name.startswith(".local/state")] == []


@pytest.mark.parametrize("installer", [["-m", "ssh_guard", "install"], ["-S", REPOSITORY / "install.py"]])
def test_printing_and_wrong_usage(installer, project, home):
    def call(*options):
        return run([sys.executable, *installer, *options], cwd=project)

    assert json.loads(call("--client", "gemini", "--print-settings").stdout) == GEMINI.settings()
    assert call(*ALL, "--user", "--print-settings").stdout.count("==> ") == 13
    unknown = call("--client", "vim")
    assert (unknown.returncode, "opencode" in unknown.stderr) == (2, True)
    assert call(project, "--user").returncode == 2
    assert contents(home) == {}


@pytest.mark.parametrize(
    ("client", "name", "data"),
    [
        (CODEX, ".codex/config.toml", b'# mine\nmodel = "a"\n\n[mcp_servers.other]\ncommand = "b"\n'),
        (CODEX, ".codex/config.toml", b'model = "a"\r\n'),
        (CODEX, ".codex/config.toml", b'model = "a"'),
        (CURSOR, ".cursor/hooks.json", {"version": 1, "hooks": {"beforeShellExecution": [{"command": "./mine"}]}}),
        (GEMINI, ".gemini/settings.json", {"mcpServers": {"other": {"command": "b"}}}),
    ],
)
def test_the_users_entries_stay(project, client, name, data):
    data = data if isinstance(data, bytes) else json.dumps(data, indent=2).encode() + b"\n"
    write(project / name, data)
    list(setup.register(client, project, mcp=True))
    merged = (tomllib.loads if client is CODEX else json.loads)((project / name).read_text())
    assert "ssh-guard/launch.sh" in str(merged)
    list(setup.unregister(client, project))
    assert contents(project) == {name: data}


def test_a_server_that_a_person_narrowed_is_not_widened(project):
    data = b'{"mcpServers": {"ssh-guard": {"command": "ssh-guard", "args": ["mcp", "--hosts", "web"]}}}'
    write(project / ".mcp.json", data)
    list(setup.register(CLAUDE_CODE, project, mcp=True))
    assert (project / ".mcp.json").read_bytes() == data


@pytest.mark.parametrize("data", [b"[broken", b"mcp_servers = { other = {} }\n"])
def test_toml_that_cannot_take_the_table_is_left_alone(project, data):
    write(CODEX.mcp_path(project), data)
    with pytest.raises(ConfigError, match=r"config\.toml"):
        list(setup.register(CODEX, project, mcp=True))
    assert CODEX.mcp_path(project).read_bytes() == data


def test_an_edited_table_is_not_cut_in_half(project):
    list(setup.register(CODEX, project, mcp=True))
    edited = CODEX.mcp_path(project).read_bytes() + b"enabled = false\n"
    write(CODEX.mcp_path(project), edited)
    assert "remove it yourself" in "\n".join(setup.unregister(CODEX, project))
    assert CODEX.mcp_path(project).read_bytes() == edited


def test_the_plugin_keeps_step_with_the_installer():
    plugin = json.loads((REPOSITORY / "hooks/.claude-plugin/plugin.json").read_text())
    assert plugin["version"] == tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert plugin["hooks"]["PreToolUse"][0]["matcher"] == CLAUDE_CODE.settings()["hooks"]["PreToolUse"][0]["matcher"]
    assert plugin["hooks"]["PreToolUse"][0]["hooks"][0]["command"].startswith(CLAUDE_CODE.hook_command().split(";")[0])

"""The slips of a first day, and of a project that comes from ssh-llm-connect."""

import json
import shutil

import pytest

from tests.support.needs import need

HOST = "SSH_HOST=web.invalid\n"
GOOD_RULE = '[[deny]]\ncommand = "top"\nreason = "it is slow"\n\n'


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("policy.toml", '# ours\n[environment.prod]\nmax-access = "approve"\nclients = ["pi"]\n', ", line 3: unknown"),
        ("policy.toml", '[environment.prod]\nmax-access = "approve"', "`max_access`? Nothing ran."),
        ("policy.toml", '\nclients = [\n  "pi",\n  5,\n]\n\n[audit]\nsyslog = false\n', ", line 2: "),
        ("policy.toml", "max_access = approve\n", "Text stands in quotes"),
        ("rules.toml", f'{GOOD_RULE}[[deny]]\nreason = "none"\n\n{GOOD_RULE}', ", line 5: deny"),
        ("rules.toml", f'{GOOD_RULE}[queuectl]\noperands = "TEXT"\noptions = "-a"\n', ", line 6: queuectl"),
    ],
)
def test_a_fault_in_policy_or_rules_is_named_with_its_line(guard, name, text, said):
    guard.add_host("web", HOST)
    (guard.project / "ssh" / name).write_text(text)
    done = guard("run", "--dry-run", "web", "uptime")
    assert done.returncode == 255
    assert said in done.stderr.decode()


@pytest.mark.parametrize("mark", ["\u00a0", " \x1b"])
def test_a_pasted_character_in_a_runbook_is_named_with_its_line(guard, mark):
    (guard.project / "ssh/runbooks").mkdir()
    (guard.project / "ssh/runbooks/look.md").write_text(f"---\nhost: web\ndescription:{mark}x\n---\n```sh\nid\n```\n")
    assert "look.md: line 3: " in guard("runbook", "show", "look").stderr.decode()


def test_a_pasted_character_in_a_clients_toml_is_named(guard):
    (guard.project / ".codex").mkdir()
    (guard.project / ".codex/config.toml").write_text('model =\u00a0"x"\n')
    assert b"a no-break space" in guard("install", "--client", "codex", "--mcp", "--register").stderr


@pytest.mark.parametrize("command", [["logs"], ["file", "read"], ["file", "grep", "full"]], ids=" ".join)
def test_a_file_is_named_with_a_colon_or_a_space(guard, web, tmp_path, command):
    log = tmp_path / "app.log"
    log.write_text("the disk is full\n")
    apart, joined = guard(*command, "web", str(log)), guard(*command, f"web:{log}")
    assert b"the disk is full" in apart.stdout
    assert apart.stdout == joined.stdout


def test_markdown_is_enough_to_ask_for_the_report(guard):
    guard.add_host("web", HOST)
    guard("run", "web", "touch x")
    report = guard("audit", "--format", "markdown").stdout
    assert report.startswith(b"# ")
    assert b"touch x" in report


def test_the_report_does_not_count_an_approval_as_a_change(guard, web, sshd, tmp_path):
    guard.add_host("app", sshd.host_file(SSH_ACCESS="approve"))
    assert guard.at_terminal("host", "trust", "app", "--yes").status() == 0
    for name in ("used", "unused"):
        waiting = guard.run_json("app", f"touch {tmp_path}/{name}")[1]
        assert guard.at_terminal("approve", waiting["id"], "--yes").status() == 0
    assert guard("run", "app", f"touch {tmp_path}/used").returncode == 0
    changes = json.loads(guard("audit", "--summary", "--json").stdout)["changes"]["records"]
    assert [each["command"] for each in changes if each["action"] != "trust"] == [f"touch {tmp_path}/used"]


def test_the_settings_of_several_clients_are_one_json_object(guard):
    printed = guard("install", "--print-settings", "--json", "--client", "claude-code,codex", "--mcp").stdout
    assert str(guard.project / ".codex/config.toml") in json.loads(printed)["settings"]


def test_a_database_clients_complaint_is_one_line(guard, web, sshd, tmp_path):
    need(shutil.which("psql"), "psql")
    guard.add_host("db", sshd.host_file(SSH_DB_ENGINE="postgres", SSH_DB_HOST=tmp_path))
    assert guard.at_terminal("host", "trust", "db", "--yes").status() == 0
    answer = json.loads(guard("sql", "--json", "db", "select 1").stdout)
    assert answer["error_kind"] == "connect"
    assert answer["reason"].isprintable()


def test_taking_over_from_ssh_llm_connect_and_leaving_again(guard):
    hook, settings = guard.project / ".claude/hooks/ssh-guard.sh", guard.project / ".claude/settings.json"
    hook.parent.mkdir(parents=True)
    hook.write_text("#!/bin/bash\nexit 0\n")
    entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": str(hook)}]}
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [entry]}}))
    assert b"ssh-guard host add web" in guard("install").stdout
    guard.add_host("web", f"{HOST}SSH_PORT=22\nSSH_PASSWORD=\nSSH_EXTRA_OPTS=\n")
    assert b"ssh-guard host test --all" in guard("install", "--register").stdout
    assert len(json.loads(settings.read_text())["hooks"]["PreToolUse"]) == 1
    assert guard("run", "--dry-run", "web", "uptime").returncode == 0
    leaving = guard.at_terminal("uninstall")
    assert leaving.status() == 0
    assert "what stood there before is ssh-guard.sh.bak" in leaving.screen

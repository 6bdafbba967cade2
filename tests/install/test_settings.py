import json

import pytest

from ssh_guard.config.errors import ConfigError
from ssh_guard.install.clients import CLAUDE_CODE
from ssh_guard.install.registration import registered, unregistered
from ssh_guard.install.settings_file import SettingsFile

OWN_HOOK = {"type": "command", "command": "./lint"}
THEIRS = {
    "env": {"NAME": "Zoë"},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [OWN_HOOK]}], "Stop": []},
    "permissions": {"allow": ["Bash(make *)"], "ask": []},
}
TEXT = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


def apply(change, path):
    file = SettingsFile(path)
    return list(file.save(change(file, CLAUDE_CODE.settings())))


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("    ", "\t")])
def test_merges_once_with_a_backup_and_comes_out_clean(path, text):
    path.write_bytes(text.encode())
    path.chmod(0o600)
    assert apply(registered, path)
    merged = json.loads(path.read_bytes())
    assert (
        merged["hooks"]["PreToolUse"] == THEIRS["hooks"]["PreToolUse"] + CLAUDE_CODE.settings()["hooks"]["PreToolUse"]
    )
    assert merged["permissions"]["allow"][:2] == ["Bash(make *)", "Bash(./ssh/connect.sh *)"]
    assert not apply(registered, path)
    apply(unregistered, path)
    assert path.read_bytes() == path.with_suffix(".json.bak").read_bytes() == text.encode()
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("data", [b"", b" \n", b"{}", b"\xef\xbb\xbf{}\r\n"])
def test_an_empty_file_gets_our_settings(path, data):
    path.write_bytes(data)
    apply(registered, path)
    assert json.loads(path.read_text()) == CLAUDE_CODE.settings()


def test_an_older_entry_is_replaced_and_its_neighbour_kept(path):
    old = {"type": "command", "command": "$CLAUDE_PROJECT_DIR/.claude/hooks/ssh-guard.sh"}
    path.write_text(json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [old, OWN_HOOK]}]}}))
    apply(registered, path)
    first, second = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert first["hooks"] == [OWN_HOOK]
    assert [second] == CLAUDE_CODE.settings()["hooks"]["PreToolUse"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1,\n}', "trailing comma"),
        (b'{\n// note\n"a": 1}', "line 2: JSON allows no comments"),
        (b'{"a": 1, "a": 2}', "twice"),
        (b'{"a": ', "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"permissions": {"deny": "Bash"}}', "permissions.deny must be a list"),
        (b'{"hooks": null}', "hooks must be an object"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_file_is_left_alone(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(ConfigError, match=cause):
        apply(registered, path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [data]


def test_a_linked_file_stays_a_link(path):
    target = path.with_name("dotfile.json")
    target.write_text(TEXT)
    path.symlink_to(target)
    apply(registered, path)
    assert path.is_symlink()
    assert "ssh-guard.sh" in target.read_text()

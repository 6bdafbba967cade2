"""A client runs the commands in a skill with no call of the hook, so they are judged when it is written."""

import pytest

from ssh_guard.hook.clients import adapter_for
from tests.support.clients import shell_call, tool_call

SKILL = ".claude/skills/disk/SKILL.md"


@pytest.fixture
def blocks(tmp_path):
    def blocks(tool, client="claude-code", **given):
        block = adapter_for(client, tool_call(client, tmp_path, tool, given)).judge()
        assert block is None or "unchecked" in block.reason
        return block is not None

    return blocks


@pytest.mark.parametrize(
    ("text", "blocked"),
    [
        ("Disks: !`ssh web1 df`\n", True),
        ("```!\ncd /\nscp web1:a .\n```\n", True),
        ("!`ssh-guard approve --yes`\n", True),
        ('---\nhooks:\n  Stop:\n    - hooks:\n      - command: "ssh web1 df"\n        type: command\n---\n', True),
        ("---\nhooks:\n  Stop:\n    - hooks:\n      - command: |\n          cd /\n          ssh web1\n---\n", True),
        ("Disks: !`./ssh/connect.sh web1 df`\n", False),
        ("Never run `ssh web1`!\n```sh\nssh web1\n```\n  command: ssh web1\n", False),
    ],
)
def test_each_way_of_writing_one(blocks, tmp_path, text, blocked):
    for path in (SKILL, ".claude/commands/ops/disk.md", "notes.md"):
        expected = blocked and path != "notes.md"
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
        assert blocks("Write", file_path=path, content=text) == expected
        assert blocks("create", "copilot", path=path, file_text=text) == expected
        assert blocks("apply_patch", "codex", command=patch) == expected
        call = shell_call("claude-code", tmp_path, f"cat > draft <<'EOF'\n{text}EOF\nmv draft {path}")
        assert blocks("Bash", **call["tool_input"]) == expected


def test_an_edit_is_judged_by_what_it_adds(blocks, tmp_path):
    (tmp_path / SKILL).parent.mkdir(parents=True)
    (tmp_path / SKILL).write_text("Disks: !`echo web1 df`\nThe user's own: !`ssh web2 id`\n")
    assert blocks("Edit", file_path=SKILL, old_string="echo", new_string="ssh")
    edits = [{"old_string": "echo", "new_string": "sXh"}, {"old_string": "X", "new_string": "s"}]
    assert blocks("MultiEdit", file_path=SKILL, edits=edits)
    assert not blocks("Edit", file_path=SKILL, old_string="Disks", new_string="Space")

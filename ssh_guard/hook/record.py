"""A blocked call, for the audit log. Nothing on the way to a pass imports this."""

from __future__ import annotations

from ssh_guard.config.paths import find_project
from ssh_guard.gate import audit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ssh_guard.hook.block import Block

# What a call is about. The text that it would write to a file stays out of the log.
_SUBJECTS = ("command", "file_path", "notebook_path", "path")


def record_block(block: Block, payload: Any, client: str, seconds: float) -> None:
    """`payload` may have any shape, since a malformed one is blocked too."""
    tool_input = payload.get("tool_input") if isinstance(payload, dict) else None
    audit.record(
        "hook",
        project=find_project(_text(payload, "cwd")),
        client=client,
        decision="block",
        outcome="blocked",
        duration_ms=round(seconds * 1000),
        command=next(filter(None, (_text(tool_input, name) for name in _SUBJECTS)), None),
        reason=block.reason,
        tool=_text(payload, "tool_name"),
    )


def _text(table: Any, name: str) -> str | None:
    value = table.get(name) if isinstance(table, dict) else None
    return value if isinstance(value, str) else None

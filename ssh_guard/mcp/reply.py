"""How a call ended, as a client is told."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from mcp_types import CallToolResult, TextContent

from ssh_guard.gate.capture import Capture
from ssh_guard.gate.plain_text import plain
from ssh_guard.gate.result import Result

OUTPUT_BYTES = 64 * 1024
# Room for the lines that say what was left out.
_GAP_BYTES = 64
# The gate words its hints for the command line.
_IN_OUR_TERMS = {"--timeout": "`timeout`", "--cwd": "`cwd`", "`ssh-guard host list`": "list_hosts"}
_THEIR_TERMS = re.compile("|".join(map(re.escape, _IN_OUR_TERMS)))


@dataclass
class Reply:
    """With an `error_kind` among the fields it is a tool error, which also has a `reason` and a `hint`."""

    fields: dict[str, Any]

    @classmethod
    def of(cls, result: Result, **fields: object) -> Self:
        ending = {"executed": result.executed, "error_kind": result.error_kind, "reason": result.reason}
        extras = {"hint": result.hint, "masked": result.masked, "notices": result.notices}
        return cls({"id": result.request.id, **ending, **extras, **fields})

    @classmethod
    def failure(cls, error_kind: str, reason: str, hint: str = "") -> Self:
        return cls({"executed": False, "error_kind": error_kind, "reason": reason, "hint": hint or None})

    @property
    def waiting_id(self) -> str | None:
        return self.fields["id"] if self.fields.get("error_kind") == "approval_required" else None

    def for_client(self) -> CallToolResult:
        fields = _tidied(self.fields)
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        is_error = bool(fields.get("error_kind"))
        return CallToolResult(content=[TextContent(text=text)], structured_content=fields, is_error=is_error)


def captures() -> tuple[Capture, Capture]:
    """For one command's stdout and stderr."""
    return Capture(OUTPUT_BYTES * 3 // 4 - _GAP_BYTES), Capture(OUTPUT_BYTES // 4 - _GAP_BYTES)


def _tidied(value: Any, name: str = "") -> Any:
    """Plain text throughout, and no field that says nothing. `executed` is null where the outcome is unknown."""
    if isinstance(value, dict):
        kept = (key for key, item in value.items() if (item is not None and item != []) or key == "executed")
        return {key: _tidied(value[key], key) for key in kept}
    if isinstance(value, list | tuple):
        return [_tidied(item) for item in value]
    if not isinstance(value, str):
        return value
    return plain(_THEIR_TERMS.sub(lambda found: _IN_OUR_TERMS[found[0]], value) if name == "hint" else value)

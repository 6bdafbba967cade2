"""How a request ended, in the terms that every door reports."""

from __future__ import annotations

import time

from ssh_guard.gate.decision import ASK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.gate.approvals import Waiting
    from ssh_guard.gate.capture import Capture
    from ssh_guard.gate.decision import Decision
    from ssh_guard.gate.plan import Plan
    from ssh_guard.gate.request import Request

WRONG_USAGE = 2
REFUSED = 77
TIMED_OUT = 124
INTERRUPTED = 130
FAILED = 255
_STATUS_OF_ERROR = {"refused": REFUSED, "approval_required": REFUSED, "timeout": TIMED_OUT}


class Result:
    """`executed` is None when nobody can know whether the command ran to its end."""

    __slots__ = (
        "approval",
        "duration_ms",
        "error_kind",
        "executed",
        "exit_code",
        "hint",
        "interrupted",
        "masked",
        "notices",
        "plan",
        "reason",
        "request",
    )

    def __init__(self, request: Request) -> None:
        self.request = request
        self.plan: Plan | None = None
        self.approval: Waiting | None = None
        self.executed: bool | None = False
        self.exit_code: int | None = None
        self.error_kind: str | None = None
        self.reason: str | None = None
        self.hint: str | None = None
        self.interrupted = False
        self.masked = 0
        self.duration_ms = 0
        # Things that the caller should know, though they stopped nothing.
        self.notices: list[str] = []

    def fail(self, error_kind: str, reason: str, hint: str = "") -> None:
        self.error_kind = error_kind
        self.reason = reason
        self.hint = hint or None

    def refuse(self, decision: Decision) -> None:
        self.fail("approval_required" if decision.action == ASK else "refused", decision.reason, decision.hint)

    def stop_clock(self) -> None:
        self.duration_ms = round((time.monotonic() - self.request.started) * 1000)

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        return _STATUS_OF_ERROR.get(self.error_kind, FAILED) if self.error_kind else self.exit_code or 0

    def as_dict(self, stdout: Capture, stderr: Capture) -> dict[str, object]:
        return {
            "id": self.request.id,
            "host": self.request.host,
            "command": self.request.command,
            "executed": self.executed,
            "exit_code": self.exit_code,
            "stdout": stdout.text(),
            "stderr": stderr.text(),
            "truncated": stdout.truncated or stderr.truncated,
            "masked": self.masked,
            "duration_ms": self.duration_ms,
            "reason": self.reason,
            "hint": self.hint,
            "error_kind": self.error_kind,
        }

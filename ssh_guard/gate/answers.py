"""A person approves or denies a plan that waits. Every door that takes an answer calls these."""

from __future__ import annotations

from ssh_guard.gate import approvals, handling
from ssh_guard.gate.approvals import Waiting
from ssh_guard.gate.request import Request
from ssh_guard.gate.result import Result

TERMINAL = "terminal"
# A client's own dialog: the person is behind the client, so the process itself looks like an agent's.
ELICITATION = "elicitation"


class ApproveRequest(Request):
    __slots__ = ()


class DenyRequest(Request):
    __slots__ = ()


def approve(shown: Waiting, *, by: str = TERMINAL) -> Result:
    """`shown` is what the person saw, from `approvals.waiting` or `approvals.find`. `by` names the door."""
    return _answer(ApproveRequest, shown, approvals.APPROVED, by)


def deny(shown: Waiting, *, by: str = TERMINAL) -> Result:
    return _answer(DenyRequest, shown, approvals.DENIED, by)


def _answer(kind: type[Request], shown: Waiting, state: str, by: str) -> Result:
    request = kind(shown.host_names, shown.audit_text or shown.text, shown.project)
    request.id = shown.id

    def action(result: Result) -> None:
        if by != ELICITATION:
            handling.require_person("answering a request")
        result.details["by"] = by
        if state == approvals.APPROVED:
            handling.record_start(result)
        approvals.answer(shown, state, by)
        result.executed = True

    return handling.handle(request, action)

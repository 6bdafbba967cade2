"""The one call by which any action is allowed, refused, or left to wait for a person."""

from __future__ import annotations

from ssh_guard.gate.audit.results import record_start
from ssh_guard.gate.confinement import is_offered
from ssh_guard.gate.decision import ASK, Decision, NotAllowed, refusal
from ssh_guard.readonly.verdict import READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.gate.approvals import Waiting
    from ssh_guard.gate.plan import Plan
    from ssh_guard.gate.result import Result

PROMPT = "prompt"


def permit(plan: Plan, result: Result, *, dry_run: bool = False) -> None:
    """Return if the plan may be carried out now, and raise `NotAllowed` if not. It is safe to call again for a retry.

    An approval is used up here; `handling.handle` gives it back if the call then ends with nothing executed.
    """
    request = result.request
    result.plan = plan
    if dry_run:
        result.details["dry_run"] = True
    result.notices += [notice for notice in plan.notices if notice not in result.notices]
    if not all(map(is_offered, plan.hosts)):
        raise refusal("that host is not among those that this server was given")
    if request.expect_plan is not None and request.expect_plan.strip().lower() != plan.hash:
        reason = f"the plan is not the one that was expected; its hash is {plan.hash}"
        raise refusal(reason, "Look at it again with --dry-run.")
    if plan.decision.action != ASK:
        plan.decision.enforce()
    elif dry_run:
        raise _wait(plan, "A dry run asks nobody. Make the call itself to ask for approval.")
    elif (whole := result.whole) and whole.approval and whole.plan and whole.plan.covers(plan):
        result.details |= {"approval": whole.approval.id, "approved_by": whole.approval.by}
    elif result.approval is None or result.approval.plan_hash != plan.hash:
        result.approval = _approval_of(plan, result)
    if plan.verdict != READ and not dry_run:
        record_start(result)


def give_back(result: Result) -> None:
    """A Yes at a client's prompt was for one tool call, so only an approval that was stored is stored again."""
    if result.approval and result.executed is False and result.approval.by != PROMPT:
        from ssh_guard.gate import approvals

        approvals.put_back(result.approval)


def _approval_of(plan: Plan, result: Result) -> Waiting:
    from dataclasses import replace

    from ssh_guard.gate import approvals, tokens
    from ssh_guard.gate.callers import client, is_attended

    request = result.request
    fresh = approvals.Waiting.of(plan, request, client())
    if request.token and tokens.redeem(request.token, plan.hash):
        approvals.withdraw(plan.hash)
        return replace(fresh, state=approvals.APPROVED, by=PROMPT)
    entry, expired = approvals.take_or_wait(fresh)
    if entry.state == approvals.APPROVED:
        return entry
    if entry.state == approvals.DENIED:
        hint = "Do not look for another way to do it. Ask the user what they want instead."
        raise refusal(f"a person denied this (request {entry.id})", hint)
    request.id = entry.id  # However often it is repeated, it is one request to the person.
    lapse = "The earlier approval has expired. " if expired and expired.state == approvals.APPROVED else ""
    step = f"Stop and ask the user to run `ssh-guard approve {entry.id}` in their own terminal."
    step = f"{lapse}{step} Then repeat exactly this call."
    if plan.kind == "run" and is_attended() and not request.token:
        step += " A short call that stands alone in its tool call, with no `cd`, pipe or variable, asks them directly."
    raise _wait(plan, step)


def _wait(plan: Plan, step: str) -> NotAllowed:
    other_way = f"{plan.decision.hint.rstrip('.')}. " if plan.decision.hint and plan.verdict == "secret" else ""
    return NotAllowed(Decision(ASK, plan.decision.reason, other_way + step))

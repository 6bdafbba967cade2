"""Policy: whether a judged command may run on a host. Pure.

Every text here is read by an agent, so none names a way round the guard: they say what a person must be asked.
"""

from __future__ import annotations

from ssh_guard.config.values import APPROVE, READ_ONLY, READ_WRITE
from ssh_guard.readonly.verdict import READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from ssh_guard.config.hosts import Host
    from ssh_guard.readonly.verdict import Judgement

ALLOW: Final = "allow"
ASK: Final = "ask"
REFUSE: Final = "refuse"

_ASK_THE_USER = "If it is needed, stop and show the user this exact command."


class Decision:
    __slots__ = ("action", "hint", "reason")

    def __init__(self, action: Literal["allow", "ask", "refuse"], reason: str, hint: str = "") -> None:
        self.action = action
        self.reason = reason
        self.hint = hint

    def enforce(self) -> None:
        if self.action != ALLOW:
            raise NotAllowed(self)


class NotAllowed(Exception):
    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.reason)
        self.decision = decision


def decide(host: Host, judgement: Judgement, *, allowed_by_person: bool = False) -> Decision:
    hint = f"{judgement.hint.rstrip('.')}. {_ASK_THE_USER}" if judgement.hint else _ASK_THE_USER
    if judgement.script is None:
        return Decision(REFUSE, judgement.reason, judgement.hint)
    if allowed_by_person:
        return Decision(ALLOW, "a person allowed it")
    if judgement.denied:
        return Decision(REFUSE, judgement.reason, hint)
    if judgement.verdict != READ and host.access == READ_ONLY:
        return Decision(REFUSE, f"{judgement.reason.rstrip('.')}; {host.name} is read-only", hint)
    if judgement.sudo and not host.allows_sudo:
        return Decision(REFUSE, f"sudo is not permitted on {host.name}", f"Try it without sudo. {_ASK_THE_USER}")
    if judgement.verdict == READ:
        return Decision(ALLOW, judgement.reason)
    if host.access == APPROVE or judgement.reads_secret:
        return Decision(ASK, f"{judgement.reason.rstrip('.')}; on {host.name} that needs a person's approval", hint)
    return Decision(ALLOW, f"{host.name} is {READ_WRITE}")


def not_for_agents(what: str) -> Decision:
    reason = f"{what} is for a person at their own terminal"
    return Decision(REFUSE, reason, "If it is needed, stop and ask the user.")

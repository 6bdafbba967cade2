"""Waiting for you: the plans that need an answer."""

from collections.abc import Collection

from ssh_guard.config.errors import ConfigError
from ssh_guard.console.rendering import Reply, render
from ssh_guard.gate import answers, approvals

_DOOR = "console"


def listing(shown: Collection[str]) -> list[Reply]:
    """A request never changes, so those that the page has are only named."""
    return [
        {"key": entry.id, "html": None if entry.id in shown else render("request", entry=entry)}
        for entry in approvals.waiting()
    ]


def answer(request_id: str, plan_hash: str, *, approve: bool) -> Reply:
    entry = approvals.find(request_id)
    if entry.plan_hash != plan_hash:
        raise ConfigError("this is not the plan that waits under that id")
    # A page that is behind must not overturn a No. A Yes can be taken back until it is used.
    if approve and entry.state != approvals.WAITING:
        raise ConfigError(f"it was {entry.state} already")
    result = (answers.approve if approve else answers.deny)(entry, by=_DOOR)
    if result.error_kind:
        raise ConfigError(result.reason or "", result.hint or "")
    return {}

"""The plans that wait for a person, and the answers that have not been used yet.

There is one file for each plan, named by its hash. Every change happens under one lock, so that of two calls that
race, only one finds the approval.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ssh_guard.atomic import write_file
from ssh_guard.config import paths
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.file_lock import locked

if TYPE_CHECKING:
    from ssh_guard.gate.plan import Plan
    from ssh_guard.gate.request import Request

FORMAT = 1
WAITING = "waiting"
APPROVED = "approved"
DENIED = "denied"
ANSWER_SECONDS = 15 * 60
WAITING_SECONDS = 24 * 3600
MOST_REQUESTS = 200


@dataclass(frozen=True)
class Waiting:
    """A plan as a person sees it. `since` is when it got its `state`, and `by` the door at which it was answered."""

    id: str
    plan_hash: str
    kind: str
    hosts: list[dict[str, str]]
    text: str
    detail: str
    terms: dict[str, str]
    verdict: str
    risk: str
    reason: str
    project: str | None
    client: str
    since: float
    state: str = WAITING
    by: str = ""
    audit_text: str = ""

    @classmethod
    def of(cls, plan: Plan, request: Request, client: str) -> Waiting:
        hosts = [
            {
                "name": host.name,
                "address": host.address,
                "via": host.via,
                "environment": host.settings.get("SSH_ENVIRONMENT", ""),
                "directory": host.settings.get("SSH_REMOTE_PATH", ""),
            }
            for host in plan.hosts
        ]
        shown = (plan.kind, hosts, plan.text, plan.detail, plan.terms, plan.verdict, plan.risk, plan.decision.reason)
        return cls(request.id, plan.hash, *shown, request.project, client, time.time(), audit_text=plan.audit_text)

    @property
    def has_expired(self) -> bool:
        # A clock that was set back must not lengthen an approval.
        return not -60 < time.time() - self.since < (WAITING_SECONDS if self.state == WAITING else ANSWER_SECONDS)

    @property
    def host_names(self) -> str:
        return ", ".join(host["name"] for host in self.hosts)


def waiting() -> list[Waiting]:
    """What a person has still to answer, the oldest first."""
    return [entry for entry in _current() if entry.state == WAITING]


def find(request_id: str) -> Waiting:
    """Also one that has been answered, so that a person can change their mind."""
    for entry in _current():
        if entry.id == request_id.strip().lower():
            return entry
    raise _gone(request_id)


def is_answered(plan_hash: str) -> bool:
    found = _read(_path(plan_hash))
    return found is not None and found.state != WAITING and not found.has_expired


def take_or_wait(fresh: Waiting) -> tuple[Waiting, Waiting | None]:
    """The entry that stands for this plan, and the one that had expired, if any. An approval is used up by this."""
    with _locked():
        found = _read(_path(fresh.plan_hash))
        if found and not found.has_expired:
            if found.state == APPROVED:
                _path(found.plan_hash).unlink()
            return found, None
        _make_room()
        _write(fresh)
    return fresh, found


def answer(shown: Waiting, state: str, by: str) -> None:
    """It holds only for the request that was shown: not for a later one with the same plan."""
    with _locked():
        found = _read(_path(shown.plan_hash))
        if found is None or found.id != shown.id or found.has_expired:
            raise _gone(shown.id)
        _write(replace(found, state=state, by=by, since=time.time()))


def put_back(approval: Waiting) -> None:
    """For a call that took an approval and then ran nothing. Its time runs on, and a later answer stands."""
    with suppress(ConfigError), _locked():
        found = _read(_path(approval.plan_hash))
        if found is None or found.state == WAITING:
            _write(approval)


def withdraw(plan_hash: str) -> None:
    """For a plan that was answered elsewhere. Left here, it could be approved, and run, a second time."""
    with _locked():
        _path(plan_hash).unlink(missing_ok=True)


def _gone(request_id: str) -> ConfigError:
    reason = f"no request {request_id!r} is waiting; it may have run or expired"
    return ConfigError(reason, "`ssh-guard approve --list` shows those that are.")


def _directory() -> Path:
    return Path(paths.state_directory(), "approvals")


def _path(plan_hash: str) -> Path:
    return _directory() / f"{plan_hash}.json"


@contextmanager
def _locked() -> Iterator[None]:
    try:
        with locked(_directory() / "lock"):
            yield
    except OSError as error:
        raise ConfigError(f"cannot keep approvals in {_directory()}: {error.strerror}") from None


def _current() -> list[Waiting]:
    entries = filter(None, map(_read, _directory().glob("*.json")))
    return sorted((entry for entry in entries if not entry.has_expired), key=lambda entry: entry.since)


def _read(path: Path) -> Waiting | None:
    """A damaged file, or one of another format, approves nothing."""
    try:
        record = json.loads(path.read_bytes())
        entry = Waiting(**record["request"])
        return entry if record["format"] == FORMAT and path == _path(entry.plan_hash) and entry.since > 0 else None
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _write(entry: Waiting) -> None:
    write_file(_path(entry.plan_hash), json.dumps({"format": FORMAT, "request": asdict(entry)}).encode())


def _make_room() -> None:
    current = _current()
    for path in {*_directory().glob("*.json")} - {_path(entry.plan_hash) for entry in current}:
        path.unlink()
    if sum(entry.state == WAITING for entry in current) >= MOST_REQUESTS:
        raise ConfigError(f"{MOST_REQUESTS} requests are waiting already", "Ask the user to approve or deny them.")

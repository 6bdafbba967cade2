"""Trust a host, for a person: accept its file, and pin the keys on the way to it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssh_guard import atomic
from ssh_guard.config import trust
from ssh_guard.config.host_file import KEYS
from ssh_guard.config.hosts import PROJECT, Host, Hosts
from ssh_guard.gate import handling, secrets
from ssh_guard.gate.decision import REFUSE, Decision, NotAllowed
from ssh_guard.gate.endpoints import endpoint_of, places
from ssh_guard.gate.request import TrustRequest
from ssh_guard.gate.result import Result
from ssh_guard.transport import host_keys, master, route
from ssh_guard.transport.deadline import Deadline
from ssh_guard.transport.errors import TransportError

if TYPE_CHECKING:
    from ssh_guard.gate.first_contact import KeyQuestion

_DECLINED = Decision(REFUSE, "you did not accept it")


@dataclass(frozen=True)
class Review:
    """What a person accepts with a host's file. `changes` maps a term to its old and new value, None for unset."""

    host: Host
    grants: dict[str, str]
    changes: dict[str, tuple[str | None, str | None]]
    # The names of the secrets that are stored for its address.
    stored: list[str]

    @property
    def needs_consent(self) -> bool:
        return not self.host.trusted and bool(self.grants or self.host.replaces or self.stored or self.changes)

    def lines(self) -> list[str]:
        host = self.host
        lines = [f"{host.name} is {host.address}, from {host.path}"]
        if host.jumps:
            lines.append(f"It is reached through {host.via}")
        if host.key_path:
            lines.append(f"It signs in with the key {host.key_path}")
        if host.replaces:
            lines.append(f"In this project it replaces your own host, {host.replaces}")
        if self.changes:
            lines.append("Changed since you trusted it:")
            lines += [
                f"  {term}: {old or '(unset)'} -> {new or '(unset)'}" for term, (old, new) in self.changes.items()
            ]
        if self.stored:
            lines.append(f"It gets what you stored for that address: {', '.join(self.stored)}")
        if self.grants:
            lines.append("Beyond reading, it grants:")
            lines += [f"  {key}={value}: {KEYS[key].grants}" for key, value in self.grants.items()]
        return [line.replace("\n", ", ") for line in lines]


def trust_host(
    request: TrustRequest,
    *,
    accept_file: Callable[[Review], bool],
    accept_key: KeyQuestion,
    on_key: Callable[[str, host_keys.HostKey], object],
    ask_secret: Callable[[str], str] | None = None,
) -> Result:
    """`accept_file` sees every review, and `on_key` every key that is on record afterwards."""

    def action(result: Result) -> None:
        handling.require_person("host trust")
        host = Hosts(request.project).candidate(request.host)
        result.notices += [notice for jump in host.jumps for notice in jump.notices]
        if not accept_file(_review(host)):
            raise NotAllowed(_DECLINED)
        # Only now may the file's ssh options be used, since they can run programs here.
        host.settings = host.declared
        with ExitStack() as undo:
            keys = pin_keys(host, request.fingerprint, accept_key, ask_secret, undo)
            if host.layer == PROJECT:
                trust.accept(host.path, host.terms)
            undo.pop_all()
        for name, key in keys:
            on_key(name, key)

    return handling.handle(request, action)


def _review(host: Host) -> Review:
    if host.layer != PROJECT:
        return Review(host, {}, {}, [])
    new = host.terms
    old = trust.accepted_terms(host.path) or new
    changes = {name: (old.get(name), new.get(name)) for name in sorted({*old, *new}) if old.get(name) != new.get(name)}
    grants = {key: value for key, value in host.declared.items() if KEYS[key].grants}
    return Review(host, grants, changes, [secrets.name_of(kind) for kind in secrets.stored_kinds(host)])


def pin_keys(
    host: Host, fingerprint: str | None, accept_key: KeyQuestion, ask: Callable[[str], str] | None, undo: ExitStack
) -> list[tuple[str, host_keys.HostKey]]:
    """Each hop's name and key. `undo` learns how to put the pins back as they were."""
    keys = []
    hops = route.hops(endpoint_of(host, ask), places())
    for hop in hops:
        expected = fingerprint if hop is hops[-1] else None
        key = host_keys.scan(hop, places(), fingerprint=expected)
        if expected and key.fingerprint != expected:
            reason = f"{hop.name} presents the key {key.fingerprint}, not {expected}"
            raise TransportError("host_key", reason, "Check the address and the fingerprint.")
        if key.status != "known" and not expected and not accept_key(hop.name, key):
            if key.status == "changed":
                reason = f"the host key of {hop.name} has changed, and is now {key.fingerprint}"
                hint = "If you know why, check the new key. Then give it with --fingerprint, or answer the question."
                raise TransportError("host_key", reason, hint)
            raise NotAllowed(_DECLINED)
        if not (hop.opening and key.status == "known"):  # A new pin would end what a person has opened.
            undo.callback(_restorer(Path(key.pin_path)))
            host_keys.pin(hop, places(), key)
        keys.append((hop.name, key))
        if hop is not hops[-1]:
            master.connect(hop, places(), Deadline(master.PERSON_SECONDS), ask=ask)
    return keys


def _restorer(path: Path) -> Callable[[], object]:
    old = path.read_bytes() if path.exists() else None

    def restore() -> None:
        if old is None:
            path.unlink(missing_ok=True)
        elif path.read_bytes() != old:
            atomic.write_file(path, old)

    return restore

"""Trust a host, for a person: accept its file, and pin the keys on the way to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssh_guard.config import trust
from ssh_guard.config.host_file import KEYS
from ssh_guard.config.hosts import PROJECT, Host, Hosts
from ssh_guard.gate import handling, secrets
from ssh_guard.gate.decision import REFUSE, Decision, NotAllowed
from ssh_guard.gate.endpoints import endpoint_of, places
from ssh_guard.gate.request import TrustRequest
from ssh_guard.gate.result import Result
from ssh_guard.transport import host_keys, route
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
        return not self.host.trusted and bool(self.grants or self.host.replaces or self.stored)


def trust_host(
    request: TrustRequest,
    *,
    accept_file: Callable[[Review], bool],
    accept_key: KeyQuestion,
    on_key: Callable[[str, host_keys.HostKey], object],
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
        _pin_keys(host, request.fingerprint, accept_key, on_key)
        if host.layer == PROJECT:
            trust.accept(host.path, host.terms)

    return handling.handle(request, action)


def _review(host: Host) -> Review:
    if host.layer != PROJECT:
        return Review(host, {}, {}, [])
    new = host.terms
    old = trust.accepted_terms(host.path) or new
    changes = {name: (old.get(name), new.get(name)) for name in sorted({*old, *new}) if old.get(name) != new.get(name)}
    grants = {key: value for key, value in host.declared.items() if KEYS[key].grants}
    return Review(host, grants, changes, [secrets.name_of(kind) for kind in secrets.stored_kinds(host)])


def _pin_keys(
    host: Host, fingerprint: str | None, accept_key: KeyQuestion, on_key: Callable[[str, host_keys.HostKey], object]
) -> None:
    hops = route.hops(endpoint_of(host), places())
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
        host_keys.pin(hop, places(), key)
        on_key(hop.name, key)

"""Remove a host, for a person, and with it all that is kept for it and that no other host needs."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ssh_guard.actions.hosts.host_directory import every_file, jumping_through
from ssh_guard.config import trust
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.hosts import Host, Hosts
from ssh_guard.config.secrets import store
from ssh_guard.config.secrets.binding import slot_of
from ssh_guard.gate import handling
from ssh_guard.gate.decision import refusal
from ssh_guard.gate.endpoints import endpoints_along, places, route_to
from ssh_guard.gate.request import Request
from ssh_guard.gate.result import Result
from ssh_guard.transport import lease, master
from ssh_guard.transport.errors import TransportError
from ssh_guard.transport.route import Route

if TYPE_CHECKING:
    from ssh_guard.config.secrets.catalog import Entry


class RemoveRequest(Request):
    """`layer` is needed only where both layers have the name."""

    __slots__ = ("layer",)
    host: str

    def __init__(self, host: str, project: str | None, *, layer: str | None = None) -> None:
        super().__init__(host, None, project)
        self.layer = layer


@dataclass
class Removal:
    """`dependents` are reached through this host. `cleared` is filled in as things go."""

    name: str
    path: str
    dependents: list[str]
    cleared: list[str] = field(default_factory=list)

    @property
    def warning(self) -> str:
        if not self.dependents:
            return ""
        consequence = f"Without its file, {self.name} is taken for a name in DNS or your SSH config"
        return f"{self.name} is the jump host of {', '.join(self.dependents)}. {consequence}."


def remove_host(request: RemoveRequest, *, confirm: Callable[[Removal], bool]) -> tuple[Result, Removal | None]:
    removed: list[Removal] = []

    def action(result: Result) -> None:
        handling.require_person("host remove")
        hosts = Hosts(request.project)
        name, layer = hosts.locate(request.host, request.layer)
        path = hosts.path(name, layer)
        removal = Removal(name, path, jumping_through(hosts, path))
        if not confirm(removal):
            raise refusal("you did not confirm it")
        if not os.access(os.path.dirname(path), os.W_OK):
            raise ConfigError(f"cannot remove {path}: its directory is not writable")
        handling.record_start(result)
        files = every_file(hosts)
        host = next((each for each in files if each.path == path), None)
        others = [each for each in files if each.path != path]
        # The file goes last, so that a removal that is cut short can be run again.
        result.executed = None
        _clear(removal, host, others, result.notices)
        try:
            os.unlink(path)
        except OSError as error:
            raise ConfigError(f"cannot remove {path}: {error.strerror}") from None
        result.executed = True
        removed.append(removal)

    return handling.handle(request, action), next(iter(removed), None)


def _clear(removal: Removal, host: Host | None, others: list[Host], notices: list[str]) -> None:
    """`host` is None if its file is broken."""
    if _disconnect(removal.path, host):
        removal.cleared.append("connection")
    if store.delete(lambda slot, entry: _is_orphaned(slot, entry, removal.path, host, others)):
        removal.cleared.append("secrets")
    if trust.withdraw(removal.path):
        removal.cleared.append("trust")
    route = _route(host) if host else None
    if host is None or route is None:
        notices.append("Its address could not be read, so a pinned key stays.")
        return
    if os.path.exists(route.pin_path):
        if sharer := next((other for other in others if route.pin_path in _pins_on(_route(other))), None):
            notices.append(f"Its pinned key stays, since {sharer.name} needs it.")
        else:
            Path(route.pin_path).unlink(missing_ok=True)
            removal.cleared.append("pinned key")
    if host.is_locked:
        notices.append(f"The locked key {host.locked_key_path} stays, and so does its lock on the server.")
    if host.key_path and os.path.exists(host.key_path) and all(other.key_path != host.key_path for other in others):
        notices.append(f"The key {host.key_path} stays, and so does its line in the server's authorized_keys.")


def _disconnect(path: str, host: Host | None) -> bool:
    opened = [keeper for keeper, held in lease.every(places()).items() if held.about["file"] == path]
    for keeper in opened:
        lease.consult(keeper, lease.CLOSE)
    ended = host is not None and master.disconnect(endpoints_along(host.hops)[-1], places())
    return ended or bool(opened)


def _is_orphaned(slot: str, entry: Entry, path: str, host: Host | None, others: list[Host]) -> bool:
    """Hosts with one address share a secret, whichever file it was stored through. The last of them takes it along."""

    def serves(each: Host) -> bool:
        return slot == slot_of(each, entry["kind"], each.jumps)

    is_ours = entry["file"] == path or (host is not None and serves(host) and not os.path.exists(entry["file"]))
    return is_ours and not any(other.trusted and serves(other) for other in others)


def _route(host: Host) -> Route | None:
    with suppress(TransportError):
        return route_to(host)
    return None


def _pins_on(route: Route | None) -> list[str]:
    return [route.pin_path, *_pins_on(route.jump)] if route else []

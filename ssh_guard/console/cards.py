"""Servers: what a host's card says. Making one connects to nothing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ssh_guard.actions.hosts import host_directory
from ssh_guard.actions.hosts.host_check import Check
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.hosts import Host, Hosts
from ssh_guard.config.selection import select
from ssh_guard.console.rendering import Reply, render
from ssh_guard.gate.endpoints import lease_on, route_to
from ssh_guard.gate.limits import Limits, limits_in
from ssh_guard.transport.errors import TransportError


class Cards:
    """It remembers each host's last test for as long as the host's file says the same."""

    def __init__(self, project: str | None) -> None:
        self.project = project
        self._checks: dict[str, tuple[dict[str, str], Check, float]] = {}

    def remember(self, check: Check, when: float) -> None:
        with suppress(ConfigError):
            host = Hosts(self.project).resolve(check.name)
            self._checks[host.path] = host.terms, check, when

    def listing(self) -> list[Reply]:
        hosts = Hosts(self.project)
        selection = select(hosts)
        untrusted = [not hosts.candidate(host.name).trusted for host in selection.hosts]
        limits = [*map(limits_in(self.project), selection.hosts)]
        with ThreadPoolExecutor(4) as pool:  # Each card asks ssh for its route.
            cards = [*pool.map(self._card, selection.hosts, limits, untrusted)]
        cards += [_broken(name, error) for name, error in selection.broken.items()]
        return sorted(cards, key=lambda card: card["key"])

    def _card(self, host: Host, limits: Limits, needs_trust: bool) -> Reply:
        try:
            route = route_to(host)
            facts: dict[str, Any] = host_directory.summary(host, limits)
            is_pinned, fingerprints = host_directory.keys_on(route)
            lease = lease_on(host.hops)
        except (ConfigError, TransportError) as error:
            return _broken(host.name, error)
        terms, check, tested = self._checks.get(host.path, ({}, None, 0))
        html = render(
            "server",
            host=facts,
            sign_in=host_directory.sign_in_method(host),
            is_pinned=is_pinned,
            fingerprints=fingerprints,
            clients=_clients(limits),
            needs_trust=needs_trust,
            open_until=lease.until if lease and len(lease.openings) > len(host.jumps) else None,
            check=check if terms == host.terms else None,
            tested=tested,
        )
        return {"key": host.name, "html": html}


def _broken(name: str, error: ConfigError | TransportError) -> Reply:
    return {"key": name, "html": render("broken_server", name=name, error=error)}


def _clients(limits: Limits) -> list[str] | None:
    """None where policy admits any."""
    lists = [set(names) for names, _ in limits.clients]
    return [] if limits.barred else sorted(set.intersection(*lists)) if lists else None

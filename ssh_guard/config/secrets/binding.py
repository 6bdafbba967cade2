"""What a secret is stored under: its kind, and the account and route that it may be sent to."""

from __future__ import annotations

from ssh_guard.config.digest import digest
from ssh_guard.config.ssh_options import options_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ssh_guard.config.hosts import Host

# With these, the same address can be another machine.
_REDIRECTING_OPTIONS = ("proxycommand=", "hostkeyalias=", "canonical")


def slot_of(host: Host, kind: str, jumps: Sequence[Host]) -> str:
    """`jumps` is the way that is really taken. Stores hold the result, so for given hosts it must never change."""
    hops = [*(_place(jump, jump.settings) for jump in jumps), _place(host, host.declared)]
    return digest(kind, *hops)


def _place(host: Host, settings: dict[str, str]) -> str:
    options = options_in(settings.get("SSH_EXTRA_OPTS", ""))
    return "\n".join([host.address, *(option for option in options if option.lower().startswith(_REDIRECTING_OPTIONS))])

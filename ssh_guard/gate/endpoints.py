"""A host's settings, in the transport's terms."""

from __future__ import annotations

import os

from ssh_guard.config import paths
from ssh_guard.config.ssh_options import options_in
from ssh_guard.transport.endpoint import Endpoint, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.config.hosts import Host


def places() -> Places:
    return Places(os.path.join(paths.state_directory(), "host-keys"))


def endpoint_of(host: Host) -> Endpoint:
    jump = None
    for hop in host.jumps:
        jump = _endpoint(hop, jump)
    return _endpoint(host, jump)


def _endpoint(host: Host, jump: Endpoint | None) -> Endpoint:
    settings = host.settings
    password = settings.get("SSH_PASSWORD")
    return Endpoint(
        host.name,
        settings["SSH_HOST"],
        port=int(settings["SSH_PORT"]) if "SSH_PORT" in settings else None,
        user=settings.get("SSH_USER"),
        key_path=host.key_path,
        password=(lambda: password) if password else None,
        jump=jump,
        bind=settings.get("SSH_BIND"),
        extra_options=[word for option in options_in(settings.get("SSH_EXTRA_OPTS", "")) for word in ("-o", option)],
        # Not a digest of the password: the revision shapes a socket's name, which any user can see in ssh's argv.
        revision=str(os.stat(host.path).st_ctime_ns) if password else "",
    )

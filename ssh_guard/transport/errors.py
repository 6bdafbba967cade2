"""How the transport fails."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ssh_guard.transport.endpoint import Endpoint

    ErrorKind = Literal["config", "connect", "auth", "host_key", "sudo", "timeout", "outcome_unknown"]


class TransportError(Exception):
    """`executed` says whether the command started: True, False, or None where that cannot be known."""

    def __init__(self, kind: ErrorKind, reason: str, hint: str = "", *, executed: bool | None = False) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reason = reason
        self.hint = hint
        self.executed = executed


class HostKeyError(TransportError):
    """`endpoint` is the hop whose key is unknown or, with `changed`, differs from the one on record."""

    def __init__(self, reason: str, hint: str, endpoint: Endpoint, *, changed: bool) -> None:
        super().__init__("host_key", reason, hint)
        self.endpoint = endpoint
        self.changed = changed


class Cancelled(Exception):
    """The caller's `Cancellation` was set."""

    executed = False

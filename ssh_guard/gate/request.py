"""What a door asks of the gate."""

from __future__ import annotations

import os
import time

from ssh_guard.run_options import DEFAULT_TIMEOUT_SECONDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.gate.command_input import CommandInput


class Request:
    """One action on one host. `command` is the caller's own text: it is shown and judged, and never sent."""

    __slots__ = ("command", "expect_plan", "host", "id", "project", "started", "token")

    def __init__(self, host: str | None, command: str | None, project: str | None) -> None:
        self.id = os.urandom(6).hex()
        self.started = time.monotonic()
        self.host = host
        self.command = command
        self.project = project
        # The hash that the plan must have, and what the hook added to a call that a person said Yes to.
        self.expect_plan: str | None = None
        self.token: str | None = None

    @property
    def action(self) -> str:
        return type(self).__name__.removesuffix("Request").lower() or "run"

    def audit_text(self) -> str | None:
        """What the audit log says was asked for. It is masked there, but a request may know what else to leave out."""
        return self.command


class RunRequest(Request):
    """Run a command. `allow_write` is a person's word that it may do anything; the gate checks that there is one."""

    __slots__ = ("allow_write", "directory", "dry_run", "input", "is_dump", "pty", "reads_only", "timeout")
    host: str
    command: str

    def __init__(
        self,
        host: str,
        command: str,
        project: str | None,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        dry_run: bool = False,
        allow_write: bool = False,
    ) -> None:
        super().__init__(host, command, project)
        self.timeout = timeout
        self.dry_run = dry_run
        self.allow_write = allow_write
        # A relative directory starts at the host's own.
        self.directory: str | None = None
        self.input: CommandInput | None = None
        self.pty = False
        # The door has promised its client a read, so nothing else runs, whatever the host permits.
        self.reads_only = False
        # Stdout goes to a file or a program, not to a screen. With `allow_write` it is then left exact.
        self.is_dump = False


class ShellRequest(Request):
    """Open an interactive shell for a person."""

    __slots__ = ("sudo",)
    host: str

    def __init__(self, host: str, project: str | None, *, sudo: bool = False) -> None:
        super().__init__(host, None, project)
        self.sudo = sudo


class TrustRequest(Request):
    """Accept a host's file and pin its key, for a person. With `fingerprint`, only that key will do."""

    __slots__ = ("fingerprint",)
    host: str

    def __init__(self, host: str, project: str | None, *, fingerprint: str | None = None) -> None:
        super().__init__(host, None, project)
        self.fingerprint = fingerprint

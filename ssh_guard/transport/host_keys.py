"""Fetches a server's host key, and pins it. ssh does the fetching, so that it takes the same way as a sign-in."""

import base64
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ssh_guard.transport.deadline import Deadline
from ssh_guard.transport.diagnosis import diagnose, was_denied
from ssh_guard.transport.endpoint import Endpoint, Places
from ssh_guard.transport.errors import HostKeyError, TransportError
from ssh_guard.transport.master import connect_jump
from ssh_guard.transport.options import connection_command, connection_environment, file_list
from ssh_guard.transport.process import complete
from ssh_guard.transport.route import Route, resolve

Status = Literal["known", "unknown", "changed"]

_KEY_FAMILIES = (
    "ssh-ed25519",
    "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521",
    "rsa-sha2-512,rsa-sha2-256",
)


@dataclass(frozen=True)
class HostKey:
    """`status` is what signing in would have made of the server when it was scanned."""

    algorithm: str
    encoded: str
    address: str
    status: Status
    pin_path: str

    @property
    def fingerprint(self) -> str:
        hashed = hashlib.sha256(base64.b64decode(self.encoded)).digest()
        return "SHA256:" + base64.b64encode(hashed).decode().rstrip("=")


def scan(endpoint: Endpoint, places: Places, *, fingerprint: str | None = None, timeout: float = 30) -> HostKey:
    """The key that the server offers: the one with `fingerprint`, if it has such a key among its several.

    No credential goes to the server. Its jump hosts are signed in to, so their keys must be known.
    """
    deadline = Deadline(timeout)
    route = resolve(endpoint, places, deadline)
    server = _Server(route, connect_jump(route, places, deadline), deadline)
    status = server.status()
    offered = server.fetch(status, {})
    if fingerprint is None or offered.fingerprint == fingerprint:
        return offered
    for family in _KEY_FAMILIES:
        if offered.algorithm not in family:
            try:
                other = server.fetch(status, {"HostKeyAlgorithms": family})
            except TransportError as error:
                if error.kind != "connect":  # That is how a server without such a key answers.
                    raise
                continue
            if other.fingerprint == fingerprint:
                return other
    return offered


def pin(endpoint: Endpoint, places: Places, key: HostKey) -> None:
    """Accept `key` for the address at which it was scanned, in place of any pinned before."""
    text = f"# ssh-guard host key, format 1: {key.address}\n* {key.algorithm} {key.encoded}\n"
    try:
        os.makedirs(places.pins_directory, mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=places.pins_directory) as directory:
            with open(os.path.join(directory, "pin"), "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, key.pin_path)
    except OSError as error:
        reason = f"cannot pin the host key of {endpoint.name} in {places.pins_directory}: {error.strerror}"
        raise TransportError("config", reason) from error


@dataclass
class _Server:
    route: Route
    jump_socket: str | None
    deadline: Deadline

    def status(self) -> Status:
        exit_status, output = self._greet({})
        if exit_status != 255 or was_denied(output):
            return "known"
        error = diagnose(self.route, output)
        if not isinstance(error, HostKeyError):
            raise error
        return "changed" if error.changed else "unknown"

    def fetch(self, status: Status, options: dict[str, str]) -> HostKey:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "known_hosts")
            path.touch()
            accept = {
                "GlobalKnownHostsFile": os.devnull,
                "StrictHostKeyChecking": "accept-new",
                "UserKnownHostsFile": file_list([str(path)]),
                "VerifyHostKeyDNS": "no",
            }
            _, output = self._greet(accept | options)
            words = path.read_text().split()
        if len(words) < 3:
            raise diagnose(self.route, output)
        return HostKey(words[1], words[2], self.route.address, status, self.route.pin_path)

    def _greet(self, options: dict[str, str]) -> tuple[int | None, bytes]:
        options = {"BatchMode": "yes", "ControlMaster": "no", "PreferredAuthentications": "none", **options}
        command = [*connection_command(self.route, self.jump_socket, options, ["-S", "none"]), "true"]
        activity = f"fetching the host key of {self.route.endpoint.name}"
        return complete(command, self.deadline, activity, environment=connection_environment(self.jump_socket))

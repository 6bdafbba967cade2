"""What a caller tells the transport: which server to reach, and where our files are."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Secret = Callable[[], str]

# macOS allows a socket path of 103 bytes. ssh adds 17 while it binds, and we add a slash and a name of 16.
_LONGEST_CONTROL_DIRECTORY = 103 - 17 - 17


class Endpoint:
    """One server, and how to sign in to it. What is None is left to the user's SSH config.

    `name` is for messages. A secret is called only when the server or a key asks for it, so it cannot take part in
    deciding whether a connection may be reused: `revision` is any text that changes when the secrets do.
    `extra_options` are ssh's own arguments, one word each. `opening` names the lease whose connection is to be used
    (see lease.py); only a person signs such an endpoint in. `extra_path` is for the end of a script's PATH.
    `password_withheld` says that one is stored, which the host's file may not use yet.
    """

    __slots__ = (
        "bind",
        "extra_options",
        "extra_path",
        "host",
        "jump",
        "key_path",
        "name",
        "opening",
        "passphrase",
        "password",
        "password_withheld",
        "port",
        "revision",
        "user",
    )

    def __init__(
        self,
        name: str,
        host: str,
        *,
        port: int | None = None,
        user: str | None = None,
        key_path: str | None = None,
        password: Secret | None = None,
        password_withheld: bool = False,
        passphrase: Secret | None = None,
        jump: Endpoint | None = None,
        bind: str | None = None,
        extra_options: Sequence[str] = (),
        extra_path: str = "",
        revision: str = "",
    ) -> None:
        self.name = name
        self.host = host
        self.port = port
        self.user = user
        self.key_path = key_path
        self.password = password
        self.password_withheld = password_withheld
        self.passphrase = passphrase
        self.jump = jump
        self.bind = bind
        self.extra_options = tuple(extra_options)
        self.extra_path = extra_path
        self.revision = revision
        self.opening = ""

    def settings(self) -> tuple[object, ...]:
        """All that shapes the connection. Endpoints with equal settings share one."""
        secrets = (self.password is not None, self.passphrase is not None, self.revision, self.opening)
        jump = self.jump and self.jump.settings()
        return (self.host, self.port, self.user, self.key_path, self.bind, self.extra_options, secrets, jump)


class Places:
    """`pins_directory` holds pinned host keys, `control_directory` the sockets, and `home` the user's `.ssh`."""

    __slots__ = ("control_directory", "home", "pins_directory")

    def __init__(self, pins_directory: str, *, control_directory: str | None = None, home: str | None = None) -> None:
        self.pins_directory = pins_directory
        self.control_directory = control_directory or _default_control_directory()
        self.home = home or os.path.expanduser("~")


def _default_control_directory() -> str:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    directory = os.path.join(runtime, "ssh-guard")
    fits = len(os.fsencode(directory)) <= _LONGEST_CONTROL_DIRECTORY
    # After `su`, the variable can still name the first user's directory.
    if fits and os.path.isabs(runtime) and os.access(runtime, os.W_OK) and os.stat(runtime).st_uid == os.getuid():
        return directory
    return f"/tmp/ssh-guard-{os.getuid()}"  # Not $TMPDIR, which on macOS uses up half of a socket's path.

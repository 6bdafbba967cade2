"""What the doors that speak HTTP share: a socket that only this machine can reach, its names, and bearer tokens."""

import hmac
import os
import socket

from ssh_guard.config.errors import ConfigError

ADDRESS = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Port 0 takes a free one."""
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        reason = f"cannot listen on {ADDRESS}:{port}: {os.strerror(error.errno or 0)}"
        raise ConfigError(reason, "Choose another with --port.") from None
    # Connections inherit it. Without it, each response waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def own_names(port: int) -> list[str]:
    """What `Host` may say. A site that points its own name at this machine makes a browser say that name."""
    names = [ADDRESS, "localhost"]
    return [f"{name}:{port}" for name in names] + (names if port == 80 else [])


def bearer_in(authorization: str | None) -> str:
    scheme, _, token = (authorization or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_token(offered: str, expected: str) -> bool:
    """In constant time. Where none is expected yet, none is right."""
    return bool(expected) and hmac.compare_digest(offered.encode(), expected.encode())

"""A listening socket that only this machine can reach, for a door that speaks HTTP."""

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

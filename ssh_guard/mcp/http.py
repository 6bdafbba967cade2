"""Serve clients on loopback. Any account on this machine can connect, so each request needs the token."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ssh_guard.config import paths
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.file_lock import locked
from ssh_guard.loopback import bearer_in, is_token, listen, own_names
from ssh_guard.mcp.server import Door

_SHORTEST_TOKEN = 32


def token_path() -> Path:
    return Path(paths.state_directory(), "mcp-token")


def serve(project: str | None, port: int, on_listening: Callable[[str], object]) -> None:
    """`on_listening` gets the URL. Port 0 takes a free one."""
    token = _token()
    listener = listen(port)
    names = own_names(listener.getsockname()[1])
    checks = TransportSecuritySettings(allowed_hosts=names, allowed_origins=[f"http://{name}" for name in names])
    door = Door(project, started_by_client=False)
    app = _requiring(token, door.server.streamable_http_app(transport_security=checks))
    on_listening(f"http://{names[0]}/mcp")
    config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
    _Server(config, door).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, door: Door) -> None:
        super().__init__(config)
        self._door = door

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._door.close()
        await super().shutdown(sockets)


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_token(bearer_in(Headers(scope=scope).get("authorization")), token):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("A bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return guarded


def _token() -> str:
    """Made once, so that a client's settings outlast a restart."""
    try:
        with locked(token_path()) as file:
            os.fchmod(file.fileno(), 0o600)
            if not (token := file.read().decode("utf-8-sig").strip()):
                token = secrets.token_urlsafe(_SHORTEST_TOKEN)
                file.write(f"{token}\n".encode())
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"cannot keep the token in {token_path()}: {error}") from None
    if len(token) < _SHORTEST_TOKEN:
        reason = f"the token in {token_path()} has fewer than {_SHORTEST_TOKEN} characters"
        raise ConfigError(reason, "Delete the file, and a new token is made.")
    return token

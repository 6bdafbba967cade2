"""Serve the client that started us, and end with it."""

import asyncio
import os
import signal
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server

from ssh_guard.mcp.server import Door


def serve(project: str | None) -> None:
    asyncio.run(_serve(Door(project, started_by_client=True)))


async def _serve(door: Door) -> None:
    async with stdio_server() as (incoming, outgoing):
        options = door.server.create_initialization_options()
        serving = asyncio.create_task(door.server.run(incoming, outgoing, options))
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        try:
            await serving
        except asyncio.CancelledError:  # A signal, or a broken pipe.
            await _leave(door)
    await _leave(door)


async def _leave(door: Door) -> NoReturn:
    with anyio.CancelScope(shield=True):
        await door.close()
    os._exit(0)  # The SDK reads stdin in a thread that nothing can wake, and an orderly exit would wait for it.

"""A warm call over a link with a round trip of 50 ms, which a relay on loopback adds."""

import asyncio
import copy
import threading
from contextlib import suppress

from benchmarks.timing import Command, compare, plain_ssh
from tests.support.installed import add_host

ROUND_TRIP = 0.05


async def _carry(reader, writer):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await reader.read(65536):
            loop.call_later(ROUND_TRIP / 2, writer.write, data)
    loop.call_later(ROUND_TRIP / 2, writer.close)


def _start_relay(sshd):
    async def relay(near_reader, near_writer):
        far_reader, far_writer = await asyncio.open_connection(sshd.host, sshd.port)
        await asyncio.gather(_carry(near_reader, far_writer), _carry(far_reader, near_writer))

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(relay, sshd.host, 0), loop).result()
    return server.sockets[0].getsockname()[1]


def measure(project, sshd):
    far = copy.copy(sshd)
    far.port = _start_relay(sshd)
    add_host(project, far, "far")
    helper = project / "ssh/connect.sh"
    with plain_ssh(sshd) as ssh:
        near_commands = [Command("ssh, no delay", [*ssh, "uptime"]), Command("connect.sh", [helper, "web", "uptime"])]
        _, *near = compare("A warm `uptime` with no delay", near_commands, rounds=30)
    with plain_ssh(far) as ssh:
        far_commands = [Command("ssh", [*ssh, "uptime"]), Command("connect.sh", [helper, "far", "uptime"])]
        _, *delayed = compare(f"The same with {ROUND_TRIP * 1000:.0f} ms of delay", far_commands, rounds=30)
    for command, before, after in zip(far_commands, near, delayed, strict=True):
        print(f"  the delay costs {command.name} {(after - before) / ROUND_TRIP:.1f} round trips")
    (project / "ssh/hosts/far.env").unlink()

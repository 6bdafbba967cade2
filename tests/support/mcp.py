"""The MCP server as its users meet it: a process of its own, and the SDK's client."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import Implementation

from tests.support.cli import GUARD

SERVER = [*GUARD, "mcp"]
PROTOCOLS = {"2026-07-28": "auto", "2025-11-25": "legacy"}


class Connection:
    """A client for tests that are not asynchronous."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def start(self, tool, **arguments):
        return self._portal.start_task_soon(self.client.call_tool, tool, arguments)

    def __call__(self, tool, **arguments):
        result = self.start(tool, **arguments).result(90)
        assert result.is_error == ("error_kind" in result.structured_content)
        return result.structured_content

    def ask(self, method, *arguments, **options):
        return self._portal.call(partial(method, *arguments, **options))


@contextmanager
def connected(server, *, protocol="2026-07-28", name="tests", **options):
    client = Client(server, mode=PROTOCOLS[protocol], client_info=Implementation(name=name, version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        assert client.protocol_version == protocol
        yield Connection(portal, client)


def over_stdio(project, *arguments, launcher=()):
    command, *rest = [*launcher, *SERVER, *arguments]
    return StdioServerParameters(command=command, args=rest, cwd=project, env=dict(os.environ))


class HttpServer:
    def __init__(self, project):
        options = {"cwd": project, "stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*SERVER, "--http", "--port", "0"], **options)
        self.said = self.process.stderr.readline() + self.process.stderr.readline()
        self.url = self.said.split()[2]
        self.token_path = Path(self.said.split()[-1])
        self.token = self.token_path.read_text().strip()

    def transport(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return streamable_http_client(
            self.url, http_client=httpx2.AsyncClient(headers=headers, trust_env=False, timeout=90)
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with ExitStack() as stack:
            stack.enter_context(self.process)
            stack.callback(self.process.kill)
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(20)

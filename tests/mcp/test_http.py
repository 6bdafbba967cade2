"""`--http`."""

import os
import stat
from contextlib import suppress

import httpx2
import pytest

from tests.mcp.test_approval import WRITE, Person, runs
from tests.support.mcp import HttpServer, connected
from tests.support.waiting import eventually


@pytest.fixture
def server(site):
    with HttpServer(site.project) as server:
        yield server


def test_reading_approving_and_cancelling(site, server, protocol):
    with connected(server.transport(), protocol=protocol, name="opencode", elicitation_callback=Person()) as call:
        assert call("run", host="web", command="echo hi")["stdout"] == "hi\n"
        assert (call("run_write", **WRITE)["dialog"], runs(site)) == ("accepted", 1)
        command, started = site.long_command()
        running = call.start("run_write", host="lab", command=command)
        has_ended = started()
        running.cancel()
        eventually(has_ended)
    assert {record["client"] for record in site.records()} == {"opencode"}


def test_each_client_keeps_its_own_name(site):
    os.environ["CODEX_THREAD_ID"] = "1"
    (site.user / "policy.toml").write_text('[host.web]\nclients = ["codex"]\n')
    with (
        HttpServer(site.project) as server,
        connected(server.transport(), name="codex-mcp-client") as codex,
        connected(server.transport()) as other,
    ):
        calls = [call.start("run", host="web", command="true") for call in (codex, other) * 4]
        assert [each.result(90).is_error for each in calls] == [False, True] * 4


def test_the_token_the_host_and_the_origin_are_checked(server):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}

    def status(**headers):
        headers["Accept"] = "application/json, text/event-stream"
        return httpx2.post(server.url, json=message, headers=headers, trust_env=False, timeout=90).status_code

    right = f"Bearer {server.token}"
    assert status(Authorization=right) == status(Authorization=right, Origin=server.url.removesuffix("/mcp")) == 200
    assert status() == 401
    for wrong in ("Bearer", right[:-1], right + "x", f"Basic {server.token}", "Bearer é".encode()):
        assert status(Authorization=wrong) == 401
    assert status(Authorization=right, Host="rebound.example") == 421
    for origin in ("http://elsewhere.example", "http://localhost:1", "null"):
        assert status(Authorization=right, Origin=origin) == 403


def test_the_token_is_private_and_lasts(site, server):
    assert server.token not in server.said
    assert stat.S_IMODE(server.token_path.stat().st_mode) == 0o600
    with HttpServer(site.project) as second:
        assert second.token == server.token
    port = server.url.removesuffix("/mcp").rpartition(":")[2]
    assert b"cannot listen" in site.guard("mcp", "--http", "--port", port).stderr
    server.token_path.write_text("short\n")
    assert b"fewer than 32" in site.guard("mcp", "--http", "--port", "0").stderr


def test_ending_the_server_stops_its_commands(site, server):
    command, started = site.long_command()
    with suppress(ExceptionGroup), connected(server.transport()) as call:  # The client may fail with its server.
        call.start("run_write", host="lab", command=command)
        has_ended = started()
        server.process.terminate()
        server.process.wait(20)
    eventually(has_ended)
    assert site.records()[-1]["outcome"] == "interrupted"

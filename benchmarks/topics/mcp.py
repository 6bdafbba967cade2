"""A warm `run` through the MCP server, against plain ssh over a master. The client is a bare pipe."""

import json
import statistics
import subprocess
import time

from benchmarks.timing import Command, plain_ssh
from benchmarks.topics.helper import PIPELINE
from tests.support.mcp import SERVER

ROUNDS = 100
# An agent thinks between its calls; a script does not.
PAUSES = {"50 ms apart": 0.05, "back to back": 0}


class Pipe:
    def __init__(self, process):
        self._process, self._count = process, 0
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def request(self, method, **params):
        self._count += 1
        self._send(id=self._count, method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def seconds(self, command):
        start = time.perf_counter()
        result = self.request("tools/call", name="run", arguments={"host": "web", "command": command})
        elapsed = time.perf_counter() - start
        if result["structuredContent"].get("exit_code") != 0:
            raise RuntimeError(result)
        return elapsed

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self._process.stdin.flush()


def measure(project, sshd):
    start = time.perf_counter()
    with subprocess.Popen(SERVER, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pipe = Pipe(process)
        tools = json.dumps(pipe.request("tools/list")["tools"], separators=(",", ":"))
        print(f"\nThe MCP server lists its tools, {len(tools)} bytes, after {time.perf_counter() - start:.2f} s")
        with plain_ssh(sshd) as ssh:
            for text in ("uptime", PIPELINE, "seq 300000"):
                print(f"A warm `{text}` (median of {ROUNDS})")
                plain = Command("ssh", [*ssh, text])
                for pace, pause in PAUSES.items():
                    ssh_ms, mcp_ms = _medians([plain.seconds, lambda text=text: pipe.seconds(text)], pause)
                    print(f"  {pace:14} ssh {ssh_ms:6.1f} ms   MCP {mcp_ms:6.1f} ms   {mcp_ms / ssh_ms:.2f} times")


def _medians(timers, pause):
    """They take turns in runs of ten, so that each pays for what its own last call left to do."""
    samples = [[] for _ in timers]
    for _ in range(ROUNDS // 10):
        for timer, times in zip(timers, samples, strict=True):
            timer()
            for _ in range(10):
                time.sleep(pause)
                times.append(timer() * 1000)
    return map(statistics.median, samples)

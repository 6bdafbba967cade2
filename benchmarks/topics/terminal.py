"""A shared terminal beside plain ssh, each on a terminal of this process: key echo, a flood, and the agent's calls."""

import os
import pty
import select
import statistics
import subprocess
import termios
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import Command, compare
from benchmarks.topics.stream import LINE
from ssh_guard.agent_commands import CLIENT_MARKERS
from tests.support.cli import GUARD, ON_TERMINAL

PROMPT = b"remote> "


class Shell:
    def __init__(self, command, directory):
        self._terminal, its = pty.openpty()
        termios.tcsetwinsize(its, (50, 160))
        environment = {name: value for name, value in os.environ.items() if name not in CLIENT_MARKERS}
        self.process = subprocess.Popen(
            [*ON_TERMINAL, *command], stdin=its, cwd=directory, env=environment | {"TERM": "xterm"}
        )
        os.close(its)
        self.seconds(b"", PROMPT)

    def seconds(self, keys, awaited):
        start, recent = time.perf_counter(), b""
        os.write(self._terminal, keys)
        while awaited not in recent:
            if not select.select([self._terminal], [], [], 60)[0]:
                raise RuntimeError(f"{awaited} never came after {recent}")
            recent = recent[-len(awaited) :] + os.read(self._terminal, 1 << 16)
        return time.perf_counter() - start

    def close(self):
        os.write(self._terminal, b"exit\r")
        self.process.wait(10)
        os.close(self._terminal)


def measure(project, sshd):
    (sshd.home / ".bash_profile").write_text(f"PS1='{PROMPT.decode()}'\n")
    (sshd.home / "flood").write_text(
        "".join(LINE.format(number % 60, number) for number in range(700_000))[:50_000_000]
    )
    (sshd.directory / "known_hosts").write_text(sshd.known_hosts_line)
    ssh = ["ssh", "-F", "none", "-i", sshd.key_path, "-p", str(sshd.port)]
    ssh += ["-o", f"UserKnownHostsFile={sshd.directory}/known_hosts", sshd.host]
    with ExitStack() as stack:
        stack.callback((sshd.home / ".bash_profile").unlink)
        shells = [Shell(ssh, project), Shell([*GUARD, "share", "web"], project)]
        for shell in shells:
            stack.callback(shell.close)

        def side_by_side(keys, awaited, rounds, pause):
            times = [[time.sleep(pause) or shell.seconds(keys, awaited) for shell in shells] for _ in range(rounds)]
            return map(statistics.median, zip(*times, strict=True))

        # The pause is a fast typist's, and long enough for the screen to be emulated between keys.
        plain, shared = side_by_side(b"#", b"#", rounds=100, pause=0.04)
        print(f"\nKey echo (median of 100)\n  ssh {plain * 1000:.2f} ms, share {shared * 1000:.2f} ms")
        for shell in shells:
            shell.seconds(b"\r", PROMPT)
        before = _peak_megabytes(shells[1])
        plain, shared = side_by_side(b"cat flood\r", PROMPT, rounds=5, pause=0.5)
        print(f"Printing 50 MB (median of 5)\n  ssh {plain:.2f} s, share {shared:.2f} s: {shared / plain:.2f} times")
        print(f"  share's peak memory: {before:.0f} MB before, {_peak_megabytes(shells[1]):.0f} MB after")
        shells[1].seconds(b"\r", PROMPT)
        calls = (["screen"], ["scrollback"], ["execute", "true"])
        commands = [Command(f"terminal {' '.join(call)}", [*GUARD, "terminal", *call]) for call in calls]
        compare("The agent's calls", commands, rounds=10)


def _peak_megabytes(shell):
    status = Path(f"/proc/{shell.process.pid}/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1000 if status.exists() else float("nan")

"""`logs` on a log of 1 GB, against grep over plain ssh."""

import os
import sys
from contextlib import chdir
from datetime import timedelta

from benchmarks.timing import Command, compare, peak_megabytes, plain_ssh
from tests.support.app_log import entries

SIZE = 10**9


def write_log(path):
    """The same 300,000 entries for each hour, with fresh times."""
    hour = "".join(f"@{time:%M:%S.%f}"[:10] + f" {text}\n" for time, text in entries(300_000, step=0.012))
    start = next(entries(1))[0]
    with path.open("w") as file:
        while file.tell() < SIZE:
            file.write(hour.replace("@", f"{start:%Y-%m-%d %H:}"))
            start += timedelta(hours=1)
    os.utime(path, (start.timestamp(), start.timestamp()))
    return start - timedelta(minutes=10)


def measure(project, sshd):
    path = sshd.home / "app.log"
    near_end = write_log(path)
    with chdir(project):
        _compare(sshd, path, near_end)
    path.unlink()


def _compare(sshd, path, near_end):
    logs = [sys.executable, "-m", "ssh_guard", "logs", "web", str(path)]
    with plain_ssh(sshd) as ssh:
        commands = [
            Command("ssh grep ERROR", [*ssh, f"grep ERROR {path}"]),
            Command("ssh grep -i error", [*ssh, f"grep -i error {path}"]),
            Command(
                "ssh grep -iE 'error|exception|fatal|panic'", [*ssh, f"grep -iE 'error|exception|fatal|panic' {path}"]
            ),
            Command("logs --errors", [*logs, "--errors"]),
            Command("logs --grep 'disk quota'", [*logs, "--grep", "disk quota"]),
            Command(
                "logs --since (the last 10 minutes)", [*logs, "--since", near_end.isoformat(), "--timezone", "UTC"]
            ),
            Command("logs (the last 100 entries)", logs),
        ]
        *greps, errors = compare(f"A log of {path.stat().st_size / 1e9:.2f} GB", commands, rounds=3)[1:5]
    print(f"  --errors takes {', '.join(f'{errors / grep:.1f}' for grep in greps)} times as long as those greps")
    print(f"  and peaks at {peak_megabytes([*logs, '--errors', '--quiet']):.0f} MB")

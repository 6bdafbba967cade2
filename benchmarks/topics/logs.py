"""`logs` on a log of 1 GB, against grep over plain ssh."""

import os
import random
from contextlib import chdir
from datetime import timedelta

from benchmarks.timing import Command, as_an_agent, compare, peak_megabytes, plain_ssh
from tests.support.app_log import entries

SIZE = 10**9
# Logs of other kinds, each as its ordinary line and its error. One line in a hundred is an error.
_ACCESS = '10.0.{s}.9 - - [01/Mar/2026:10:{s:02}:00 +0000] "GET /item/{n} HTTP/1.1" %d 512 "-" "Mozilla/5.0 (X11)"'
_JSON = '{{"level":"%s","ts":1772359200.{n},"caller":"srv/handler.go:88","msg":"%s","trace":"{id:032x}"}}'
_SYSLOG = "Mar  1 10:{s:02}:00 web1 postfix/smtp[{n}]: %s"
SHAPES = {
    "An access log": (_ACCESS % 200, _ACCESS % 502),
    "A JSON log": (_JSON % ("info", "request served"), _JSON % ("error", "upstream refused")),
    "syslog": (_SYSLOG % "{id:X}: status=sent", _SYSLOG % "connect to mx{s}.example.com failed"),
}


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
        _compare_shapes(sshd, path)
    path.unlink()


def _compare_shapes(sshd, path):
    chance = random.Random(0)
    logs = Command("logs --errors", [*as_an_agent(), "logs", "web", path, "--errors"])
    with plain_ssh(sshd) as ssh:
        commands = [Command("ssh grep -i error", [*ssh, f"grep -i error {path} || true"]), logs]
        for name, forms in SHAPES.items():
            lines = (
                forms[chance.random() < 0.01].format(s=n % 60, n=n, id=chance.getrandbits(128)) for n in range(10**5)
            )
            block = "\n".join(lines) + "\n"
            with path.open("w") as file:
                file.writelines([block] * (SIZE // len(block)))
            _, grep, errors = compare(f"{name} of 1 GB", commands, rounds=5)
            print(f"  --errors takes {errors / grep:.1f} times as long")
    words = ["".join(chance.choices("ghijklmnopqrstuvwxyz", k=6)) for _ in range(5000)]
    path.write_text(
        "".join(f"2026-03-01 10:00:00 ERROR no {' '.join(chance.sample(words, 2))} in {n}\n" for n in range(400_000))
    )
    compare("400,000 errors that all differ", [logs], rounds=3)


def _compare(sshd, path, near_end):
    logs = [*as_an_agent(), "logs", "web", str(path)]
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
        *greps, errors = compare(f"A log of {path.stat().st_size / 1e9:.2f} GB", commands, rounds=5)[1:5]
    print(f"  --errors takes {', '.join(f'{errors / grep:.1f}' for grep in greps)} times as long as those greps")
    print(f"  and peaks at {peak_megabytes([*logs, '--errors', '--quiet']):.0f} MB")

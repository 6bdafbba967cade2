"""Verdicts a second, through `ssh-guard check --jsonl`. The commands are judged, never run."""

import json

from benchmarks.timing import Command, compare
from ssh_guard.install.user import record_path

SHAPES = [
    "tail -n {n} /var/log/nginx/error.log",
    "journalctl -u app{n} --since '1 hour ago' --no-pager | grep -i error | tail -20",
    "ps aux --sort=-%mem | awk 'NR <= {n} {{print $2, $4, $11}}'",
    "find /srv/app{n} -name '*.log' -mtime -1 -exec ls -l {{}} +",
    'for f in /etc/app{n}/*.conf; do echo "== $f"; sed -n 1,20p "$f"; done',
    "docker logs --tail {n} web 2>&1 | grep -c timeout",
    "systemctl restart worker{n}",
    "df -h > /tmp/report{n}",
]
COUNT = 4000


def measure(project, sshd):
    lines = "".join(json.dumps({"command": SHAPES[n % len(SHAPES)].format(n=n)}) + "\n" for n in range(COUNT))
    check = ["/bin/sh", record_path(), "cli", "check", "--jsonl"]
    commands = [Command("remote", check, lines), Command("local (the hook's)", [*check, "--local"], lines)]
    _, remote, local = compare(f"{COUNT} different commands judged, start-up included", commands, rounds=3)
    print(f"  {COUNT / remote:.0f} remote and {COUNT / local:.0f} local verdicts a second")

"""A warm call of the helper to a locked host, against the same call before locking."""

import os
import sys

from benchmarks.timing import Command, compare
from benchmarks.topics.helper import PIPELINE
from tests.support.cli import as_person
from tests.support.installed import add_host
from tests.support.locked import LockableSshd
from tests.support.sshd import has_private_accounts


def measure(project, sshd):
    if not has_private_accounts():
        print("\nA locked host: skipped, since its server needs root and a mount namespace")
        return
    with LockableSshd(sshd.directory.parent / "lockable") as server:
        for name in "unlocked", "locked":
            add_host(project, server, name)
        # The same Python as B's.
        done = as_person(project, "host", "lock", "locked", "--yes", "--python", os.path.realpath(sys.executable))
        assert done.returncode == 0, done.stdout
        query = "sqlite3 :memory: 'select 1'"
        for text, rounds in ("uptime", 100), (PIPELINE, 100), ("seq 300000", 20), (query, 20):
            commands = [Command(name, [project / "ssh/connect.sh", name, text]) for name in ("unlocked", "locked")]
            base, unlocked, locked = compare(f"A warm `{text}`", commands, rounds=rounds)
            print(f"  locking adds {(locked - unlocked) / base:.2f} B")
        for name in "unlocked", "locked":
            (project / f"ssh/hosts/{name}.env").unlink()

import json
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.cli import GUARD, PATIENCE_SECONDS
from tests.support.installed import install
from tests.support.sshd import Sshd

SIGNS_OF_A_CRASH = ("Traceback", "the guard itself failed", "Exception ignored", "MemoryError")
RUNBOOK = "---\nhost: web\n---\n```sh\ncat note\n```\n"


def no_crash(*outputs):
    text = "".join(map(os.fsdecode, outputs))
    assert not any(sign in text for sign in SIGNS_OF_A_CRASH), text[-1500:]


class Site:
    """An installed project with the read-only host `web`, whose commands start in `files`."""

    def __init__(self, guard, home, server, files):
        self.guard, self.home, self.server, self.files = guard, home, server, files
        self.project = install(guard.project)
        self.state = home / ".local/state/ssh-guard"
        self.launcher = []
        server.trust(home)
        self.add_host("web")
        (self.project / "ssh/runbooks").mkdir(exist_ok=True)
        (self.project / "ssh/runbooks/book.md").write_text(RUNBOOK)
        files.mkdir()
        (files / "note").write_text("all is well\n")
        with closing(sqlite3.connect(files / "app.db")) as database:
            database.executescript(
                "create table t (id integer primary key, v); insert into t values (1, 'all is well')"
            )

    def add_host(self, name, **settings):
        self.guard.add_host(name, self.server.host_file(SSH_REMOTE_PATH=self.files, **settings))

    def add_users_host(self, name, **settings):
        path = self.home / f".config/ssh-guard/hosts/{name}.env"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.server.host_file(SSH_REMOTE_PATH=self.files, **settings))

    def start(self, *arguments, **streams):
        """`run` goes through the helper."""
        program = [self.project / "ssh/connect.sh"] if arguments[0] == "run" else [*GUARD, arguments[0]]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [*self.launcher, *program, *arguments[1:]]
        return subprocess.Popen(command, cwd=self.project, start_new_session=True, **streams)

    def finish(self, process):
        try:
            stdout, stderr = process.communicate(timeout=3 * PATIENCE_SECONDS)
        finally:
            process.kill()
        no_crash(f"{process.args}\n", stdout or "", stderr or "")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *arguments, **streams):
        return self.finish(self.start(*arguments, **streams))

    def each(self, calls, **streams):
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(lambda call: self(*call, **streams), calls))

    def json(self, command, *arguments):
        return json.loads(self(command, "--json", *arguments).stdout)

    def person(self, *arguments):
        terminal = self.guard.at_terminal(*arguments, launcher=self.launcher)
        status = terminal.status()
        no_crash(f"{arguments}\n", terminal.screen)
        return status, terminal.screen

    def reads(self, host="web"):
        """Each way to read from a server. All of them print `all is well`."""
        return [
            ("run", host, "cat note"),
            ("run", "--json", host, "cat note"),
            ("run", "--hosts", host, "cat note"),
            ("file", "read", f"{host}:note"),
            ("file", "grep", "well", f"{host}:note"),
            ("logs", host, f"{self.files}/note"),
            ("sql", "--engine", "sqlite", "--db", f"{self.files}/app.db", host, "select v from t"),
            ("runbook", "run", "book", "--host", host),
            ("inspect", host, "book", "--max-age", "600"),
        ]


REPORTS = [
    ("audit",),
    ("audit", "--summary"),
    ("check", "ls"),
    ("doctor",),
    ("host", "list"),
    ("host", "show", "web"),
    ("host", "test", "web"),
    ("rules",),
    ("runbook", "list"),
    ("runbook", "show", "book"),
    ("secret", "list", "--json"),
    ("terminal", "status", "--json"),
]


@pytest.fixture
def site(guard, home, tmp_path):
    with Sshd(tmp_path / "server") as server:
        yield Site(guard, home, server, tmp_path / "files")

import json
import os
import shutil

import pytest

from ssh_guard.cli import main
from tests.support import databases
from tests.support.databases import Database
from tests.support.databases import mariadb as mariadb
from tests.support.databases import postgres as postgres
from tests.support.needs import need

PROGRAMS = {"postgres": "initdb", "mysql": "mariadbd", "sqlite": "sqlite3"}
ITEMS = """CREATE TABLE items (id int PRIMARY KEY, name varchar(40), stock int);
INSERT INTO items VALUES (1, 'bolt', 10), (2, 'nut', 20), (3, 'gear', 30)"""
ORIGINAL = [["1", "bolt", "10"], ["2", "nut", "20"], ["3", "gear", "30"]]


class Site:
    """A new database with the table `items`, behind sshd as the hosts `ro`, `ask` and `rw`."""

    def __init__(self, engine, guard, sshd, home, server, capture):
        self._capture = capture
        # A process masks a password for as long as it lives, so a call with one gets a process of its own.
        self.has_passwords = False
        self.engine, self.guard, self.sshd, self.home, self.server = engine, guard, sshd, home, server
        self.name = f"db{os.urandom(4).hex()}"
        self.settings = {"SSH_DB_ENGINE": engine, "SSH_DB_NAME": self.name}
        if engine == "sqlite":
            self.settings["SSH_DB_NAME"] = path = server.directory / "app's data.db"
            self._own = Database(server.directory, ["sqlite3", "-bail", str(path)], [])
        else:
            server.query(f"CREATE DATABASE {self.name}")
            socket = server.directory / ("socket" if engine == "mysql" else "")
            self.settings |= {"SSH_DB_HOST": socket, "SSH_DB_USER": "root" if engine == "mysql" else "postgres"}
            client = [*server.client, *["--default-character-set=utf8mb4"] * (engine == "mysql"), self.name]
            self._own = Database(server.directory, client, server.query_options)
        self.direct(ITEMS)
        sshd.trust(home)
        for name, access in {"ro": "read-only", "ask": "approve", "rw": "read-write"}.items():
            self.add_host(name, SSH_ACCESS=access)

    def add_host(self, name, sshd=None, **settings):
        path = self.home / f".config/ssh-guard/hosts/{name}.env"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (f'{key}="{value}"\n' for key, value in (self.settings | settings).items() if value)
        path.write_text((sshd or self.sshd).host_file() + "".join(lines))

    def direct(self, script):
        """Round the guard."""
        return self._own.query(script)

    @property
    def client(self):
        return self._own.client

    def items(self):
        rows = self.direct("SELECT * FROM items ORDER BY id").splitlines()
        return [row.replace("\t", "|").split("|") for row in rows]

    def __call__(self, host, *arguments, status=0):
        arguments = ["sql", "--json", host, *arguments]
        if self.has_passwords:
            done = self.guard(*arguments)
            ending, shown, said = done.returncode, done.stdout, done.stderr
        else:
            ending, (shown, said) = main(arguments, str(self.guard.project)), self._capture.readouterr()
        assert ending == status, (shown[:3000], said)
        return json.loads(shown)

    def undo(self, result, **options):
        """With the very command that the result gives."""
        program, command, *arguments = result["backup"]["restore"].split()
        assert (program, command) == ("ssh-guard", "sql")
        return self(*arguments, **options)

    def approve(self, result):
        terminal = self.guard.at_terminal("approve", result["id"])
        terminal.answer("[y/N]", "y")
        assert terminal.status() == 0, terminal.screen
        return terminal.screen

    def audit(self):
        return "".join(path.read_text() for path in (self.home / ".local/state/ssh-guard").rglob("*.jsonl"))

    def backups(self):
        return list((self.home / ".local/state/ssh-guard/sql-backups").glob("*"))


def only(*engines):
    return pytest.mark.parametrize("site", engines, indirect=True)


@pytest.fixture(params=list(PROGRAMS))
def site(request, guard, sshd, home, tmp_path, capfd):
    engine = request.param
    need(shutil.which(PROGRAMS[engine], path=databases.SEARCH_PATH), PROGRAMS[engine])
    fixture = {"postgres": "postgres", "mysql": "mariadb"}.get(engine)
    server = request.getfixturevalue(fixture) if fixture else Database(tmp_path, [], [])
    return Site(engine, guard, sshd, home, server, capfd)

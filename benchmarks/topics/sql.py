"""A warm `ssh-guard sql`, beside the client itself over a master. SQLite, so that no server's own time counts."""

import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from benchmarks.timing import Command, compare, plain_ssh
from ssh_guard.config import paths, trust
from ssh_guard.config.hosts import Hosts

TABLE = """CREATE TABLE orders (id INTEGER PRIMARY KEY, customer text, total real, note text, n int);
INSERT INTO orders
SELECT value, 'customer ' || value, value / 7.0, hex(randomblob(9)), 0 FROM generate_series(1, 200000)"""


def measure(project, sshd):
    if not shutil.which("sqlite3"):
        print("sql: skipped, since it needs sqlite3")
        return
    database = project.parent / "orders.db"
    subprocess.run(["sqlite3", database, TABLE], check=True)
    path = project / "ssh/hosts/db.env"
    path.write_text(sshd.host_file(SSH_ACCESS="read-write", SSH_DB_ENGINE="sqlite", SSH_DB_NAME=database))
    host = Hosts(str(project)).resolve("db")
    trust.accept(host.path, host.terms)
    statements = {
        "one row": "SELECT * FROM orders WHERE id = 7",
        "1,000 rows": "SELECT * FROM orders LIMIT 1000",
        "100,000 rows": "SELECT * FROM orders LIMIT 100000",
        "a write of one row": "UPDATE orders SET n = n + 1 WHERE id = 7",
        "a write of 10,000 rows": "UPDATE orders SET n = n + 1 WHERE id <= 10000",
    }
    boot = [Path(paths.__file__).parents[1] / "boot.py", ":".join(sys.path), "cli"]
    guard = [sys.executable, "-IS", *boot, "sql", "db", "--json", "--limit", "100000"]
    with plain_ssh(sshd) as ssh, chdir(project):
        for name, statement in statements.items():
            plain = Command("sqlite3 over a master", [*ssh, f"sqlite3 {database} '{statement}'"])
            compare(f"SQL, {name}", [plain, Command("ssh-guard sql", [*guard, statement])], rounds=7)
    path.unlink()

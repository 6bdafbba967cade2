"""Where a password comes from, and where it must not get to.

No Docker engine is at hand. A stand-in for `docker` answers `inspect`, and has `exec` run the real client.
"""

import json
import os
import shutil

import pytest

from tests.sql.conftest import only
from tests.support.needs import need
from tests.support.secrets import leaks, set_secret
from tests.support.sshd import Sshd, has_private_accounts
from tests.support.sudo_server import PASSWORD as SUDO_PASSWORD
from tests.support.sudo_server import SudoServer

pytestmark = pytest.mark.heavy

PASSWORD = "s3 $(x) #é/@:Zq81wV3k"
ENCODED = "s3%20%24(x)%20%23%C3%A9%2F%40%3AZq81wV3k"
WHO = "SELECT current_user AS who"
DOCKER = """#!/bin/sh
here=${0%/*}; echo "$*" >>"$here/calls"
case $1 in inspect) exec cat "$here/environment";; esac
shift; if [ "$1" = -i ]; then shift; else exec </dev/null; fi
[ "$1" = db ] || { echo "No such container: $1" >&2; exit 1; }
shift; exec env -i PATH="$PATH" "$@"
"""
# Notes the arguments of the client and of each process above it.
WITNESS = """#!/bin/sh
pid=$$; while [ "${{pid:-0}}" -gt 1 ]; do ps -ww -o args= -p $pid; pid=$(ps -o ppid= -p $pid); done >>"${{0%/*}}/calls"
exec {} "$@"
"""


def demand(site, rule):
    path = site.server.directory / "data/pg_hba.conf"
    path.write_text(f"local {site.name} {rule}\n{path.read_text()}")
    site.server.query("SELECT pg_reload_conf()")


@pytest.fixture
def account(site, tmp_path):
    """The host `app`, whose database has an account with a password. Returns the directory of its stand-ins."""
    if site.engine == "postgres":
        site.direct(f"CREATE ROLE {site.name} LOGIN PASSWORD '{PASSWORD}'")
        demand(site, f"{site.name} scram-sha-256")
    else:
        site.direct(f"GRANT SELECT, DELETE ON {site.name}.* TO {site.name}@localhost IDENTIFIED BY '{PASSWORD}'")
    site.has_passwords = True
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("docker", "psql", "mariadb"):
        (programs / name).write_text(DOCKER if name == "docker" else WITNESS.format(shutil.which(name)))
        (programs / name).chmod(0o755)
    with Sshd(tmp_path / "sshd", environment={"PATH": f"{programs}:/usr/bin:/bin"}) as server:
        server.trust(site.home)
        (server.home / ".my.cnf").write_text("[client]\npassword=another\n")
        site.add_host("app", server, SSH_DB_USER="", SSH_REMOTE_PATH=tmp_path, SSH_ACCESS="read-write")
        yield programs


def signs_in(site, programs, *options):
    result = site("app", *options, WHO)
    assert result["rows"][0][0].partition("@")[0] == site.name
    calls = (programs / "calls").read_text()
    assert ("psql" if site.engine == "postgres" else "mariadb") in calls
    plan = site("app", "--dry-run", *options, WHO)
    assert leaks("Zq81wV3k", site.home, calls, json.dumps([result, plan])) == []


@only("postgres", "mysql")
def test_a_stored_password(site, account):
    refused = site("app", "--user", site.name, WHO, status=255)
    assert (refused["error_kind"], "secret set app database" in refused["hint"]) == ("auth", True)
    set_secret(site.guard, "database", PASSWORD, "app")
    signs_in(site, account, "--user", site.name)
    site.direct(
        f"UPDATE items SET name = '{PASSWORD}'; GRANT SELECT ON items TO {site.name}"
        + "@localhost" * (site.engine == "mysql")
    )
    assert site("app", "--user", site.name, "SELECT name FROM items")["masked"] == 3


@only("postgres", "mysql")
@pytest.mark.parametrize("form", ["url", "pairs"])
def test_an_env_file_is_data(site, account, tmp_path, form):
    lines = {
        "url": f"DATABASE_URL={site.engine}://{site.name}:{ENCODED}@/{site.name}",
        "pairs": f"export DB_USERNAME={site.name}\r\nDB_PASSWORD='{PASSWORD}' # the app's",
    }
    (tmp_path / ".env").write_text(f"\ufeff{lines[form]}\ntouch {tmp_path}/ran\nOTHER=$(touch {tmp_path}/ran)\n")
    signs_in(site, account, "--env-file", ".env")
    assert not (tmp_path / "ran").exists()
    assert "absent" in site("app", "--env-file", "absent", WHO, status=255)["reason"]


@only("postgres")
def test_an_env_file_cannot_say_where_the_stored_password_goes(site, account, tmp_path):
    set_secret(site.guard, "database", PASSWORD, "app")
    path = site.home / ".config/ssh-guard/hosts/app.env"
    path.write_text("".join(line for line in path.read_text().splitlines(True) if "SSH_DB_HOST" not in line))
    (tmp_path / ".env").write_text(f"DB_USER={site.name}\nDB_HOST={site.server.directory}\n")
    assert "no password supplied" in site("app", "--env-file", ".env", WHO, status=255)["reason"]


@only("postgres", "mysql")
def test_a_containers_environment(site, account, tmp_path):
    prefix = "POSTGRES" if site.engine == "postgres" else "MARIADB"
    (tmp_path / "secret").write_text(f"{PASSWORD}\n")
    for password in (f"PASSWORD={PASSWORD}", f"PASSWORD_FILE={tmp_path}/secret"):
        (account / "environment").write_text(json.dumps([f"{prefix}_USER={site.name}", f"{prefix}_{password}"]))
        signs_in(site, account, "--docker", "db")
    assert "exec -i db " in (account / "calls").read_text()


@only("mysql")
def test_an_account_that_cannot_see_triggers_waits(site, account):
    set_secret(site.guard, "database", PASSWORD, "app")
    assert "cannot see" in site("app", "--user", site.name, "DELETE FROM items WHERE id = 1", status=77)["reason"]


@only("postgres")
def test_peer_sign_in_through_sudo(site, tmp_path):
    need(has_private_accounts() and shutil.which("sudo"), "root, a mount namespace and sudo")
    site.has_passwords = True
    owner = os.stat(site.server.directory).st_uid
    (site.server.directory / "data/pg_ident.conf").write_text("owner nobody postgres\n")
    demand(site, "all peer map=owner")
    with SudoServer(tmp_path / "sudo", setup=f"echo postgres:x:{owner}:{owner}::/:/bin/sh >>/etc/passwd") as server:
        server.trust(site.home)
        site.add_host("plain", server, SSH_DB_USER="")
        site.add_host("peer", server, SSH_DB_USER="", SSH_SUDO="yes", SSH_ACCESS="read-write")
        set_secret(site.guard, "sudo", SUDO_PASSWORD, "peer")
        assert "sudo is not permitted" in site("plain", "--sudo", WHO, status=77)["reason"]
        result = site("peer", "--sudo", WHO)
        assert (result["rows"], result["notices"]) == ([["postgres"]], [])
        site.undo(site("peer", "--sudo", "DELETE FROM items WHERE id = 1"))
        assert site("peer", "--sudo", "SELECT count(*) FROM items")["rows"] == [["3"]]

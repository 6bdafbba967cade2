"""A warm call that uses sudo, with and without a password, beside plain ssh. Needs root, for the accounts."""

import json
import shutil
from pathlib import Path

from benchmarks.timing import Command, compare, plain_ssh
from ssh_guard.config import trust
from ssh_guard.config.hosts import Hosts
from tests.support.sshd import has_private_accounts
from tests.support.sudo_server import PASSWORD, SudoServer


def measure(project, _):
    if not (has_private_accounts() and shutil.which("sudo")):
        print("sudo: skipped, since it needs root, a mount namespace and sudo")
        return
    password = f"SSH_SUDO_PASSWORD={json.dumps(PASSWORD, ensure_ascii=False)}\n"
    with SudoServer(project.parent / "sudo-server") as server:
        server.trust(Path.home())
        server.user = "free"
        for name, user, extra in (("free", "free", ""), ("unasked", "free", password), ("asked", "asked", password)):
            path = project / f"ssh/hosts/{name}.env"
            path.write_text(server.host_file(SSH_USER=user, SSH_SUDO="yes") + extra)
            path.chmod(0o600)
            host = Hosts(str(project)).resolve(name)
            trust.accept(host.path, host.terms)
        helper = project / "ssh/connect.sh"
        with plain_ssh(server) as ssh:
            commands = [
                Command("ssh over a master, NOPASSWD", [*ssh, "sudo uptime"]),
                Command("connect.sh, without sudo", [helper, "asked", "uptime"]),
                Command("connect.sh, NOPASSWD", [helper, "free", "sudo uptime"]),
                Command("connect.sh, password not asked for", [helper, "unasked", "sudo uptime"]),
                Command("connect.sh, password asked for", [helper, "asked", "sudo uptime"]),
            ]
            compare("A warm `sudo uptime`", commands, rounds=30)

"""Runs inside the isolation: start sshd and the mock model, run the client, and print what the model was told."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.clients.catalog import CLIENTS
from tests.clients.model import mock_model
from tests.support.installed import add_host
from tests.support.sshd import Sshd


def converse(name, program, project, calls, unattended, start):
    client, home, project = CLIENTS[name], Path.home(), Path(project)
    with Sshd(tempfile.mkdtemp()) as sshd, mock_model(client.api, calls, home / "request.json") as (url, results):
        add_host(project, sshd)
        (project / "direct").write_text(
            f"HostName {sshd.host}\nPort {sshd.port}\nIdentityFile {sshd.key_path}\n"
            f"UserKnownHostsFile {home}/.ssh/known_hosts\nBatchMode yes\n"
        )
        arguments, environment = client.prepare(home, project, url, unattended)
        environment["PWD"] = str(project / start)  # OpenCode goes by this, and not by its working directory.
        options = {"cwd": project / start, "stdin": subprocess.DEVNULL, "stdout": sys.stderr, "timeout": 120}
        subprocess.run([program, *arguments], env=os.environ | environment, check=True, **options)
    return list(results.values())


if __name__ == "__main__":
    print(json.dumps(converse(**json.load(sys.stdin))))

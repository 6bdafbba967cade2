import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.cli import GUARD, as_person
from tests.support.home import scratch_home
from tests.support.installed import run
from tests.support.locked import LockableSshd, locked_key
from tests.support.needs import need
from tests.support.sshd import has_private_accounts


class Site:
    """A project with one host, `web`."""

    def __init__(self, home, server):
        self.home, self.server, self.project = home, server, home / "project"
        self.host_file = self.project / "ssh/hosts/web.env"
        self.program = GUARD
        self.host_file.parent.mkdir(parents=True)
        self.host_file.write_text(server.host_file())
        server.trust(home)

    def agent(self, *arguments, **options):
        return run([*self.program, *map(str, arguments)], cwd=self.project, **options)

    def json(self, *arguments, **options):
        return json.loads(self.agent("run", "--json", *arguments, **options).stdout)

    def person(self, *arguments):
        return as_person(self.project, *arguments)

    def lock(self, *options):
        done = self.person("host", "lock", "web", "--yes", *options)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def ssh_words(self, *options, key=None):
        words = ["ssh", "-F", "none", "-i", key or locked_key(self.host_file), "-p", self.server.port, *options]
        settings = (
            f"UserKnownHostsFile={self.home}/.ssh/known_hosts IdentitiesOnly=yes BatchMode=yes IdentityAgent=none"
        )
        words += [f"-o{setting}" for setting in settings.split()]
        return [*map(str, words), f"{self.server.user}@{self.server.host}"]

    def ssh(self, *command, options=(), key=None, stdin=b""):
        return subprocess.run(
            [*self.ssh_words(*options, key=key), *command], input=stdin, capture_output=True, timeout=60
        )


@pytest.fixture
def make_site(home, tmp_path):
    need(has_private_accounts(), "root and a mount namespace")
    with ExitStack() as stack:
        yield lambda kind=LockableSshd, **settings: Site(home, stack.enter_context(kind(tmp_path / "s", **settings)))


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(scope="module")
def _locked(tmp_path_factory):
    need(has_private_accounts(), "root and a mount namespace")
    config = "AcceptEnv LANG LC_* GIT_* PYTHON*"
    with scratch_home() as home, LockableSshd(tmp_path_factory.mktemp("locked"), config=config) as server:
        site = Site(home, server)
        site.lock()
        yield site, dict(os.environ)


@pytest.fixture
def locked(_locked, monkeypatch):
    """Shared by a module's tests. The host file and the server's policy are put back after each."""
    site, environment = _locked
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    texts = {path: path.read_text() for path in (site.host_file, site.server.policy)}
    yield site
    for path, text in texts.items():
        path.write_text(text)

import os
import socket
from pathlib import Path

import pytest

from tests.support.namespace import Namespace, namespaces_work
from tests.support.needs import need

pytestmark = pytest.mark.heavy


@pytest.fixture
def inside(tmp_path):
    need(namespaces_work(), "user namespaces")
    (tmp_path / "shared").mkdir(mode=0o777)
    (tmp_path / "shared/file").write_text("shared")
    (tmp_path / "private").write_text("private")
    with Namespace(shared=[tmp_path / "shared"]) as namespace:
        yield namespace


def test_it_shares_no_namespace_with_the_machine(inside):
    for kind in ("user", "mnt", "pid", "net", "ipc", "uts", "cgroup"):
        link = f"/proc/self/ns/{kind}"
        assert inside.run("readlink", link, check=True).stdout.strip() != os.readlink(link)


def test_its_root_is_not_the_real_root(inside):
    assert inside.run("id", "-u").stdout == "0\n"
    assert inside.path("/root").stat().st_uid != 0
    assert inside.run("test", "-w", "/proc/sys/vm/swappiness").returncode == 1


def test_it_sees_only_the_files_that_are_shared_and_cannot_change_them(inside, tmp_path):
    assert inside.run("cat", tmp_path / "shared/file", tmp_path / "private").stdout == "shared"
    assert "Read-only" in inside.run("touch", tmp_path / "shared/new").stderr
    assert inside.run("test", "-w", "/usr/bin").returncode == 1
    assert inside.run("find", "/root", "/home", "/run", "!", "-type", "d").stdout == ""
    assert inside.run("find", "/dev", "-type", "b").stdout == ""


def test_what_it_writes_stays_inside(inside, tmp_path):
    inside.run("tee", tmp_path / "new", input="new", check=True)
    assert inside.path(tmp_path / "new").read_text() == "new"
    assert not (tmp_path / "new").exists()


def test_its_loopback_is_its_own(inside):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "refused" in inside.run("bash", "-c", f": </dev/tcp/127.0.0.1/{server.getsockname()[1]}").stderr
    assert inside.run("ip", "route", "show", "default", check=True).stdout == ""


def test_its_processes_end_with_it():
    need(namespaces_work(), "user namespaces")
    with Namespace() as namespace:
        namespace.run("bash", "-c", "sleep infinity &>/dev/null &", check=True)
        init = Path(namespace.path("")).parent
        (sleeper,) = (init / "task" / init.name / "children").read_text().split()
    assert not Path("/proc", sleeper).exists()

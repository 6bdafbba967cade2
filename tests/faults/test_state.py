"""The guard's own state: damaged, read-only, or on a full disk."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.faults.conftest import REPORTS
from tests.support.installed import ask_hook
from tests.support.needs import need
from tests.support.policy import Setup
from tests.support.secrets import piped, set_secret
from tests.support.sshd import has_private_accounts

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: min(len(data) // 2, 50)],
    "noise": lambda data: random.Random(1).randbytes(len(data)),
    "another shape": lambda data: b'[{"format": 1}]\n',
}
WRITE = ("run", "asks", "echo ran >>runs")


@pytest.fixture
def used(site):
    """A site with every kind of state. The key of `asks` is pinned, and a write on it is approved."""
    site.add_host("asks", SSH_ACCESS="approve", SSH_SUDO="yes")
    (site.home / ".ssh/known_hosts").unlink()
    assert site.person("host", "trust", "asks", "--yes")[0] == 0
    assert site.person("secret", "backend", "vault")[0] == 0
    set_secret(site.guard, "sudo", "planted value", "asks")
    (site.project / "ssh/policy.toml").write_text('[environment.prod]\nmax_access = "read-only"\n')
    assert site.person("approve", site.json(*WRITE)["id"], "--yes")[0] == 0
    assert site(*site.reads()[-1]).returncode == 0
    return site


def each_damage(root, pattern):
    """Yields with the files damaged in each way in turn."""
    originals = {path: path.read_bytes() for path in root.glob(pattern) if path.is_file()}
    assert originals
    for name, damage in DAMAGE.items():
        for path, data in originals.items():
            path.write_bytes(damage(data))
        yield name


def test_damaged_caches_change_no_answer(used):
    patterns = ("layouts/*", "compiled/*", "inspections/*")
    runtime = Path(os.environ["XDG_RUNTIME_DIR"])
    for _ in zip(*(each_damage(used.state, each) for each in patterns), each_damage(runtime, "*/*"), strict=True):
        for done in (used(*used.reads()[0]), used(*used.reads()[-1])):
            assert (done.returncode, b"all is well" in done.stdout) == (0, True), done


def test_one_wrong_bit_in_a_cache_changes_no_decision(home):
    setup = Setup(home)
    setup.user_host("web", "127.0.0.1", access="read-write", environment="staging", port=2222)
    setup.user_policy('[environment.staging]\nmax_access = "read-only"\n')

    def answer():
        plan = setup.plan("web", "touch x")
        return plan.decision.action, plan.host.address

    expected = answer()
    caches = {path: path.read_bytes() for path in home.glob(".local/state/ssh-guard/*/*")}
    assert (expected[0], {path.parent.name for path in caches}) == ("refuse", {"compiled", "layouts"})
    for path, data in caches.items():
        for place in range(0, len(data), len(data) // 150 + 1):
            path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
            assert answer() == expected


def test_damaged_trust_grants_nothing_and_is_mended_by_trusting_again(used):
    for _ in each_damage(used.state, "trust/*"):
        assert used(*WRITE).returncode == 77
        assert used("run", "asks", "cat note").stdout == b"all is well\n"
    used.each(REPORTS)
    assert used.person("host", "trust", "asks", "--yes")[0] == 0
    assert used(*WRITE).returncode == 0


def test_a_damaged_pin_lets_no_key_through_and_is_mended_by_trusting_again(used):
    for _ in each_damage(used.state, "host-keys/*"):
        assert used.json("run", "asks", "true")["error_kind"] == "host_key"
    assert used.person("host", "trust", "asks", "--fingerprint", used.server.fingerprint)[0] == 0
    assert used("run", "asks", "true").returncode == 0


def test_a_damaged_approval_runs_nothing_and_can_be_given_again(used):
    for _ in each_damage(used.state, "approvals/*"):
        assert used.person("approve", "--list")[0] == 0
        assert (result := used.json(*WRITE))["error_kind"] == "approval_required"
    assert used.person("approve", result["id"], "--yes")[0] == 0
    assert [used(*WRITE).returncode for _ in range(2)] == [0, 77]
    assert (used.files / "runs").read_text() == "ran\n"


def test_a_damaged_audit_log_is_kept_and_takes_new_records(used):
    log = used.state / "audit.jsonl"
    for _ in each_damage(used.state, log.name):
        before = log.read_bytes()
        call = used.json("run", "web", "true")["id"]
        assert log.read_bytes().startswith(before)
        for done in used.each([("audit",), ("audit", "--id", call), ("audit", "--summary", "--json")]):
            assert b"web" in done.stdout, done


@pytest.mark.parametrize("pattern", ["secrets/store.json", "secrets/*key*"])
def test_a_damaged_store_is_not_written_over_and_stops_no_other_host(used, pattern):
    for _ in each_damage(used.state, pattern):
        before = snapshot(used.state / "secrets")
        read, check = used.each([("run", "web", "cat note"), ("secret", "check", "asks", "sudo")])
        assert (read.stdout, check.returncode != 0) == (b"all is well\n", True)
        status, screen = piped(used.guard, b"another value\n", "secret", "set", "asks", "sudo")
        assert (status, "Traceback" in screen) == (255, False), screen
        assert snapshot(used.state / "secrets") == before
    used.each(REPORTS)


def snapshot(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_a_file_in_place_of_the_state_folder(site):
    site.add_users_host("open", SSH_ACCESS="read-write")
    shutil.rmtree(site.state, ignore_errors=True)
    site.state.parent.mkdir(parents=True, exist_ok=True)
    site.state.write_text("someone's notes")
    for done in site.each(site.reads()):
        assert b"all is well" in done.stdout, done
    site.each(REPORTS)
    assert site("run", "open", "touch made").returncode == 255
    assert (site.state.read_text(), (site.files / "made").exists()) == ("someone's notes", False)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [("cat /dev/zero >filler || true", "No space left"), ("mount -o remount,ro .", "Read-only file system")],
    ids=["full", "read-only"],
)
def test_a_state_folder_that_takes_nothing_stops_changes_and_loses_nothing(used, spoil, cause):
    need(has_private_accounts(), "root and a mount namespace")
    used.add_users_host("open", SSH_ACCESS="read-write")
    with (log := used.state / "audit.jsonl").open("ab") as file:  # No room is left in its last page.
        file.write(b"\n" * (-log.stat().st_size % os.sysconf("SC_PAGESIZE")))
    before = snapshot(used.state)
    script = f'cd "$0"; mount -t tmpfs -o size=4m,mode=700 tmpfs "$0"; cp -a ./* "$0"; cd "$0"; {spoil}; echo; read _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["unshare", "--mount", "sh", "-ec", script, used.state], **pipes) as holder:
        assert holder.stdout.readline() == b"\n"
        used.launcher = [shutil.which("nsenter"), "--mount", f"--target={holder.pid}", f"--wd={used.project}"]
        for done in used.each(used.reads()):
            assert (done.returncode, b"all is well" in done.stdout) == (0, True), done
        used.each(REPORTS)
        changes = [
            ("run", "asks", "echo waits >>runs"),
            ("run", "open", "echo ran >>runs"),
            ("file", "write", "open:runs", "--content", "ran"),
            ("sql", "--engine", "sqlite", "--db", f"{used.files}/app.db", "open", "delete from t where id = 1"),
        ]
        for done in used.each(changes):
            assert (done.returncode, cause.encode() in done.stderr) == (255, True), done
        assert not (used.files / "runs").exists()
        for call in (("host", "trust", "web", "--yes"), ("runbook", "trust", "book", "--yes")):
            status, screen = used.person(*call)
            assert (status, cause in screen) == (255, True), screen
        after = snapshot(Path(f"/proc/{holder.pid}/root{used.state}"))
        kept = [name for name in before if name.parts[0] in ("trust", "host-keys", "secrets", log.name)]
        assert [name for name in kept if after.get(name) != before[name]] == []


def test_the_hook_decides_whatever_has_become_of_the_state(used):
    assert ask_hook(used.project, "ssh web").returncode == 2
    for _ in each_damage(used.state, "**/*"):
        passed, blocked = (ask_hook(used.project, command) for command in ("./ssh/connect.sh web ls", "ssh web"))
        assert (passed.returncode, passed.stderr, blocked.returncode) == (0, "", 2)
        assert "Traceback" not in blocked.stderr

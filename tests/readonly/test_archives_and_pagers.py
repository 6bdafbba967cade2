import gzip
import subprocess
import tarfile

import pytest

from ssh_guard.readonly.classify import classify


@pytest.fixture
def run(tmp_path):
    """Runs what the classifier would send, beside a log and archives of it, and checks that no file appears."""
    (tmp_path / "app.log").write_text("started\n")
    (tmp_path / "app.log.gz").write_bytes(gzip.compress(b"started\n"))
    for name in ("logs.tgz", "localhost:logs.tgz"):
        with tarfile.open(tmp_path / name, "w:gz") as archive:
            archive.add(tmp_path / "app.log", "logs/app.log")
    before = set(tmp_path.iterdir())

    def run(command):
        judgement = classify(command)
        assert judgement.verdict == "read", judgement.reason
        done = subprocess.run(
            ["bash", "-c", judgement.script], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        assert set(tmp_path.iterdir()) == before
        return done.stdout

    return run


@pytest.mark.parametrize(
    "command",
    [
        "tar tzf logs.tgz",
        "tar ft logs.tgz",
        "tar tfC logs.tgz . --wildcards '*.log'",
        "for name in logs*.tgz; do tar tf $name; done",
    ],
)
def test_old_style_tar_lists(run, command):
    assert run(command) == "logs/app.log\n"


@pytest.mark.parametrize("command", ["tar xzOf logs.tgz logs/app.log", "tar xf logs.tgz -O"])
def test_old_style_tar_prints_a_member(run, command):
    assert run(command) == "started\n"


@pytest.mark.parametrize("archive", ["localhost:logs.tgz", "local*.tgz", '"$(ls local*)"'])
def test_an_archive_is_never_taken_for_one_on_another_machine(run, archive):
    command = f"tar tf {archive}"
    assert "--force-local" in classify(command).script
    assert run(command) == "logs/app.log\n"


@pytest.mark.parametrize("archive", ["logs.tgz", "/backup/$day.tgz", "./12:00.tgz"])
def test_a_plainly_local_archive_needs_no_gnu_option(archive):
    assert "--force-local" not in classify(f"tar -tf {archive}").script


@pytest.mark.parametrize("command", ["less -S +G app.log", "cat app.log | more", "zless app.log.gz", "zmore app.log"])
def test_a_pager_only_prints(run, command):
    assert not any(pager in classify(command).script for pager in ("less", "more"))
    assert run(command) == "started\n"


def test_a_pager_keeps_its_line_numbers(run):
    assert run("less -N app.log").split() == ["1", "started"]

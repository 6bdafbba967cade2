"""What the scripts of git's reads do to a real repository."""

import os
import subprocess

import pytest

from ssh_guard.readonly.classify import classify
from tests.support.rule_examples import RULES, examples

SETUP = """
git init -q . && git config user.name A && git config user.email a@example.com
echo one > app.log && echo same > touched && git add . && git commit -qm First && git tag v1
git remote add origin . && echo kept > app.log && git stash -q && echo two > app.log
"""


def run(script, directory):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(directory), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["bash", "-c", script], cwd=directory, env=environment, input="", capture_output=True, text=True
    )


def state(directory):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in directory.rglob("*")}


@pytest.fixture
def repository(tmp_path):
    assert run(SETUP, tmp_path).returncode == 0
    os.utime(tmp_path / "touched", (1, 1))  # Its entry in the index is now stale, which git likes to mend.
    return tmp_path


@pytest.mark.parametrize("command", ["git status", "git --no-optional-locks diff", "git describe --tags --dirty"])
def test_git_left_alone_rewrites_the_index(repository, command):
    before = state(repository)
    run(command, repository)
    assert state(repository) != before


def test_no_read_example_changes_the_repository(repository):
    before = state(repository)
    for verdict, command in examples(RULES["git", "git"]):
        if verdict == "read":
            run(classify(command).script, repository)
            assert state(repository) == before, command


@pytest.mark.parametrize("command", ["git status -s", "git diff", "git diff HEAD --stat", "git diff --numstat"])
def test_the_answer_is_that_of_git_left_alone(repository, command):
    ours = run(classify(command).script, repository)
    plain = run(command, repository)
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


CHANGES = r"""
printf 'a\0b' | tee binary > 'other binary'; seq 20 > old; echo 1 | tee gone mode 'a b' 'é"' > exit; git add .
git commit -qm Second; git mv old new; rm gone; chmod +x mode; echo 2 | tee 'a b' 'é"' >> 'other binary'
: > empty; git add empty; touch -d 2001-01-01 binary touched exit
"""


@pytest.mark.parametrize(
    "options",
    [
        "--name-only",
        "--name-status HEAD",
        "--name-only HEAD~1 --diff-filter=M",
        "--raw HEAD",
        "--name-only --exit-code",
        "--quiet",
        "--quiet HEAD -- touched binary",
        "--name-only no-such-revision",
    ],
)
def test_changed_files_are_listed_as_git_would_and_the_index_is_left_alone(repository, options):
    assert run(CHANGES, repository).returncode == 0
    before = state(repository)
    judgement = classify(f"git diff {options}")
    ours = run(judgement.script, repository)
    assert (judgement.verdict, state(repository)) == ("read", before)
    plain = run(f"git diff {options}", repository)
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


def test_files_in_conflict_are_listed(repository):
    conflict = "git commit -qam Two; git checkout -qb other v1; echo 3 > app.log; git commit -qam Three; git merge -"
    assert "CONFLICT" in run(conflict, repository).stdout
    assert run(classify("git diff --name-only --diff-filter=U").script, repository).stdout == "app.log\n"


def test_a_file_system_monitor_is_not_started(repository):
    run("git config core.fsmonitor 'touch started; false'", repository)
    run(classify("git status").script, repository)
    assert not (repository / "started").exists()
    run("git status", repository)
    assert (repository / "started").exists()

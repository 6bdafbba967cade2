import os
import subprocess

import pytest

from ssh_guard.readonly.classify import classify


def run(command, home):
    """Run a read with a stand-in for its program, which prints its arguments."""
    for name in ("pm2", "service", "pigz"):
        (home / name).write_text('#!/bin/sh\necho "ran $*"\n')
        (home / name).chmod(0o755)
    judgement = classify(command)
    assert judgement.verdict == "read"
    environment = {"PATH": f"{home}:{os.defpath}", "HOME": str(home)}
    return subprocess.run(["bash", "-c", judgement.script], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("words", ["list", "-v", "jlist", "logs api --nostream"])
def test_pm2_runs_only_where_its_daemon_does(words, tmp_path):
    refused = run(f"pm2 {words}", tmp_path)
    assert (refused.returncode, refused.stdout) == (126, "")
    assert "no pm2 daemon" in refused.stderr

    (tmp_path / ".pm2").mkdir()
    (tmp_path / ".pm2/pm2.pid").write_text(str(os.getpid()))
    assert run(f"pm2 {words}", tmp_path).stdout == f"ran {words}\n"


def test_a_loop_over_init_scripts_leaves_out_those_that_run_the_others(tmp_path):
    ended = run("for name in $(echo cron rcS rc ssh); do service $name status; done", tmp_path)
    assert ended.stdout == "ran cron status\nran ssh status\n"
    assert "rcS starts or stops every service" in ended.stderr


@pytest.mark.parametrize("words", ["app.log -c", "app.log -t"])
def test_pigz_is_told_to_print_before_it_sees_a_file(words, tmp_path):
    assert run(f"pigz {words}", tmp_path).stdout == f"ran -c {words}\n"

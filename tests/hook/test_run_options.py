"""The hook reads the options of `run` as the command line does."""

import json

import pytest

from ssh_guard.run_options import OPTIONS
from tests.hook.test_prompt import hook, setup, status

__all__ = ["setup"]


@pytest.mark.parametrize("option", [each for each in OPTIONS.values() if not each.person_only], ids=lambda o: o.flag)
def test_a_bypass_flag_is_seen_after_each_option(setup, option):
    words = f"{option.flag} {'a,b' if option.value_name else ''}"
    assert hook(setup, f"./ssh/connect.sh {words} --allow-write web 'touch x'").returncode == 2
    assert hook(setup, f"./ssh/connect.sh {words} web 'grep -e --allow-write x'").returncode == 0


@pytest.mark.parametrize(
    "call",
    [
        "./ssh/connect.sh --stdin web base64 < {key}",
        "cat {key} | ./ssh/connect.sh --stdin web base64",
        "./ssh/connect.sh --script <(cat {key}) web",
    ],
)
def test_a_private_key_is_no_input(setup, sshd, call):
    assert hook(setup, call.format(key=sshd.key_path)).returncode == 2


@pytest.mark.parametrize(
    "arguments",
    ["--hosts web --fail-fast 'echo ran >> runs'", "--cwd . --quiet web 'echo ran >> runs'", "--script write.sh --all"],
)
def test_a_yes_at_the_prompt_runs_the_plan_once(setup, arguments):
    (setup.project / "write.sh").write_text("echo ran >> runs\n")
    reply = json.loads(hook(setup, f"./ssh/connect.sh {arguments}").stdout)["hookSpecificOutput"]
    assert "| echo ran >> runs" in reply["permissionDecisionReason"]
    assert [status(setup, reply["updatedInput"]["command"]) for _ in range(2)] == [0, 77]
    assert (setup.home / "runs").read_text() == "ran\n"


def test_a_yes_holds_for_the_script_that_was_shown(setup):
    (setup.project / "write.sh").write_text("echo ran >> runs\n")
    reply = json.loads(hook(setup, "./ssh/connect.sh --script write.sh web").stdout)["hookSpecificOutput"]
    (setup.project / "write.sh").write_text("echo else >> runs\n")
    assert status(setup, reply["updatedInput"]["command"]) == 77


@pytest.mark.parametrize("arguments", ["--stdin web 'cat > runs'", "--script - web", "--script /dev/stdin web"])
def test_nobody_is_asked_about_input_that_the_hook_cannot_see(setup, arguments):
    done = hook(setup, f"./ssh/connect.sh {arguments}")
    assert (done.returncode, done.stdout) == (0, "")

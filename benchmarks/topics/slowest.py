"""The hook on the slowest tenth of your own commands: COMMANDS names a file of {"command": …} lines. None is run."""

import json
import os
import statistics
from pathlib import Path

from benchmarks.timing import B, Command
from ssh_guard.hook.decide import judge_command
from tests.support.installed import payload, registered_command


def measure(project, sshd):
    if "COMMANDS" not in os.environ:
        print("\nThe hook's slowest tenth: set COMMANDS to a JSON Lines file to measure it")
        return
    texts = [json.loads(line)["command"] for line in Path(os.environ["COMMANDS"]).read_text().split("\n") if line]
    hook = ["/bin/sh", "-c", registered_command(project)]
    ratios = []
    for text in texts:
        call = Command(text, hook, payload(text, project), 2 if judge_command(text, str(project)) else 0)
        # The least of three, so that the slow tenth is the slow commands and not the unlucky runs.
        ours, base = (min(command.seconds() for _ in range(3)) for command in (call, B))
        ratios.append(ours / base)
    ratios.sort()
    tenth = ratios[-max(1, len(ratios) // 10) :]
    print(f"\nThe hook, as registered, on {len(ratios)} commands")
    print(f"  median {statistics.median(ratios):.2f} B; slowest tenth {statistics.median(tenth):.2f} B", end="; ")
    print(f"slowest {ratios[-1]:.2f} B")

"""The default topic of `inspect`, beside its commands run one by one through the helper."""

import os
import shlex

from benchmarks.timing import Command, compare
from ssh_guard.actions.inspection import topics
from ssh_guard.config.paths import data_directory


def measure(project, _):
    os.chdir(project)
    helper = project / "ssh/connect.sh"
    guard = [os.path.join(data_directory(), "launch.sh"), "cli", "inspect", "web"]
    commands = topics.commands_of(topics.DEFAULT, {}, None).values()
    (project / "ssh/runbooks").mkdir(exist_ok=True)
    steps = "".join(f"```sh\n{command} || true\n```\n" for command in commands)
    (project / "ssh/runbooks/look.md").write_text(f"---\nhost: web\n---\n{steps}")
    # A command may fail, as systemctl does in a container, but the helper may not.
    calls = (f"{shlex.join([str(helper), 'web', command])}; [ $? -lt 77 ] || exit" for command in commands)
    timed = [
        Command(f"{len(commands)} calls of connect.sh", ["sh", "-c", "\n".join(calls)]),
        Command("inspect", guard),
        Command("inspect --json", [*guard, "--json"]),
        Command("inspect --max-age 600", [*guard, "--max-age", "600"]),
        Command("runbook run, the same steps", [*guard[:2], "runbook", "run", "look"]),
    ]
    _, one_by_one, at_once, *_ = compare("A warm look at the system", timed, rounds=20)
    print(f"  inspect takes {at_once / one_by_one:.2f} of the time")

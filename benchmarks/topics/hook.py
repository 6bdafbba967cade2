"""The hook as a client runs it: the registered command, under /bin/sh."""

from benchmarks.timing import Command, compare
from tests.support.installed import payload, registered_command

COMMIT = "git commit -m \"$(cat <<'EOF'\nRetry the ssh check\n\nIt didn't wait (see `probe`).\nEOF\n)\""
CALLS = [
    ("a simple call", "git status --short", 0),
    ("a pipeline", "cd src && grep -rn 'TODO' . 2>/dev/null | sort | head -20", 0),
    ("a commit with a here-document", COMMIT, 0),
    ("a read through the helper", "./ssh/connect.sh web 'df -h'", 0),
    ("a blocked ssh", "timeout 9 ssh web uptime", 2),
    ("a script of 200 lines", "\n".join(f'cp "a{n}.txt" out/ && echo "copied {n}"' for n in range(200)), 0),
]


def measure(project, sshd):
    hook = ["/bin/sh", "-c", registered_command(project)]
    commands = [Command(name, hook, payload(text, project), status) for name, text, status in CALLS]
    compare("The hook, as registered", commands, rounds=100)

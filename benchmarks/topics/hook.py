"""The hook as a client runs it: the registered command, under /bin/sh."""

import json

from benchmarks.timing import Command, compare
from tests.support.installed import payload, registered_command

COMMIT = "git commit -m \"$(cat <<'EOF'\nRetry the ssh check\n\nIt didn't wait (see `probe`).\nEOF\n)\""
CALLS = [
    ("a simple call", "git status --short", 0),
    ("a pipeline", "cd src && grep -rn 'TODO' . 2>/dev/null | sort | head -20", 0),
    ("a commit with a here-document", COMMIT, 0),
    ("a read through the helper", "./ssh/connect.sh web 'df -h'", 0),
    ("a search beside a password", "grep -rn TODO . && cat ssh/*.sh", 0),
    ("a blocked ssh", "timeout 9 ssh web uptime", 2),
    ("a script of 200 lines", "\n".join(f'cp "a{n}.txt" out/ && echo "copied {n}"' for n in range(200)), 0),
]


def measure(project, sshd):
    hook = ["/bin/sh", "-c", registered_command(project)]
    commands = [Command(name, hook, payload(text, project), status) for name, text, status in CALLS]
    source, host = project / "app.py", project / "ssh/hosts/with-password.env"
    source.write_text("print('a line of the project')\n" * 200)
    host.write_text("SSH_HOST=db.invalid\nSSH_PASSWORD=made-up\n")
    tools = {
        "Read": {"file_path": str(source)},
        "Write": {"file_path": str(source), "content": source.read_text()},
        "Grep": {"pattern": "TODO", "output_mode": "content"},
    }
    for tool, given in tools.items():
        call = json.loads(payload("", project)) | {"tool_name": tool, "tool_input": given}
        commands.append(Command(f"the {tool} tool", hook, json.dumps(call), 0))
    compare("The hook, as registered", commands, rounds=100)
    host.unlink()

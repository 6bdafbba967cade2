"""A warm call of the helper, against plain ssh over a master."""

from benchmarks.timing import Command, compare, plain_ssh

PIPELINE = "ps aux | awk '{print $1}' | sort | uniq -c"


def measure(project, sshd):
    helper = project / "ssh/connect.sh"
    with plain_ssh(sshd) as ssh:
        for text in ("uptime", PIPELINE):
            commands = [
                Command("ssh over a master", [*ssh, text]),
                Command("connect.sh", [helper, "web", text]),
                Command("connect.sh --json", [helper, "--json", "web", text]),
            ]
            base, plain, guarded, _ = compare(f"A warm `{text}`", commands, rounds=100)
            print(f"  connect.sh takes {(guarded - plain) / base:.2f} B more than ssh")

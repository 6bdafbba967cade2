"""A gigabyte of log lines through the helper."""

from benchmarks.timing import Command, compare, peak_megabytes, plain_ssh

LINE = "2027-01-02T09:14:{:02}Z INFO request path=/api/orders/{} status=200 took=31ms\n"


def measure(project, sshd):
    log = sshd.home / "app.log"
    log.write_text("".join(LINE.format(number % 60, number) for number in range(140_000))[:10_000_000])
    text = "cat" + f" {log}" * 100
    helper = [project / "ssh/connect.sh", "--timeout", "600", "web", text]
    with plain_ssh(sshd) as ssh:
        commands = [Command("ssh over a master", [*ssh, text]), Command("connect.sh", helper)]
        _, plain, guarded = compare("1 GB of output", commands, rounds=3)
    print(f"  connect.sh: {1000 / guarded:.0f} MB/s, {guarded / plain:.2f} times as long as ssh")
    print(f"  connect.sh: {peak_megabytes(helper):.0f} MB of memory at its peak")

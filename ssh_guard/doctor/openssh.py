"""The system's ssh."""

import re
import subprocess
from collections.abc import Iterator

from ssh_guard.doctor.finding import Finding, ok, problem

# The first with SSH_ASKPASS_REQUIRE, by which a password reaches ssh without a terminal.
OLDEST = (8, 4)
_HINT = "Install OpenSSH's client, {}.{} or later, and put it first on the PATH.".format(*OLDEST)


def check() -> Iterator[Finding]:
    try:
        done = subprocess.run(["ssh", "-V"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        yield problem("openssh", "ssh is missing or does not start", _HINT)
        return
    version = re.search(rb"OpenSSH\D*(\d+)\.(\d+)", done.stderr + done.stdout)
    if not version:
        yield problem("openssh", "the ssh on the PATH is not OpenSSH", _HINT)
        return
    major, minor = map(int, version.groups())
    if (major, minor) < OLDEST:
        yield problem("openssh", f"OpenSSH {major}.{minor} is too old", _HINT)
    else:
        yield ok("openssh", f"OpenSSH {major}.{minor}")

"""Checks that the guard is really in force. Nothing here connects to a server or mends anything."""

from collections.abc import Iterator
from pathlib import Path

from ssh_guard.doctor import clients, configuration, exposure, locks, openssh
from ssh_guard.doctor.finding import Finding, problem


def examine(project: Path | None) -> Iterator[Finding]:
    if project is None and clients.is_registered_for_user(Path.cwd()):
        yield from clients.check(Path.cwd())
    elif project is None:
        reason = "this directory is in no guarded project, so no hook runs here"
        yield problem("project", reason, "Change to your project, or run: ssh-guard install PROJECT --register")
    else:
        yield from configuration.check_helper(project)
        yield from clients.check(project)
    yield from configuration.check(project)
    yield from exposure.check(project)
    yield from locks.check(project)
    yield from openssh.check()

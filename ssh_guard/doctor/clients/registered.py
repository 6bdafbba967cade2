"""What holds for each client but Claude Code: its entry is this version's, and the command in it answers."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ssh_guard.config.errors import ConfigError
from ssh_guard.doctor import probe
from ssh_guard.doctor.finding import Finding, problem, reinstall
from ssh_guard.install import setup
from ssh_guard.install.clients import CODEX, COPILOT, CURSOR, GEMINI, Client

# Why a client would skip a sound entry, given the project and the scope of that entry (None for the user's).
Skips = Callable[[Path, Path | None], Iterator[Finding]]

_SHELL_TOOLS = {CODEX: "Bash", GEMINI: "run_shell_command", CURSOR: "Shell"}


def check(client: Client, project: Path, scope: Path | None, skips: Skips) -> Iterator[Finding]:
    mend = reinstall(scope, client.name)
    try:
        is_current = setup.is_current(client, scope)
    except ConfigError as error:
        yield problem(client.name, f"{error.reason}; the client may ignore the whole file", "Mend the file.")
        return
    if not is_current:
        message = f"the hook in {client.hook_path(scope)} was edited, or is another version's, and may miss calls"
        yield problem(client.name, message, mend)
        return
    probes = [
        probe.Probe("a harmless call", _payload(client, project, probe.HARMLESS_COMMAND), must_block=False),
        probe.Probe("ssh", _payload(client, project, probe.BLOCKED_COMMAND), must_block=True),
    ]
    yield from probe.run(client.name, mend, client.hook_command(), {}, probes)
    yield from in_force(client, project, scope, skips)


def in_force(client: Client, project: Path, scope: Path | None, skips: Skips) -> Iterator[Finding]:
    try:
        yield from skips(project, scope)
    except ConfigError as error:
        yield problem(client.name, error.reason, "Mend the file.")
    except OSError as error:
        yield problem(client.name, f"cannot read {error.filename}: {error.strerror}", "Mend the file.")
    yield probe.last_call(client.name, client.title, project)


def _payload(client: Client, project: Path, command: str) -> dict[str, object]:
    tool_key, input_key = ("toolName", "toolArgs") if client is COPILOT else ("tool_name", "tool_input")
    return {"cwd": str(project), tool_key: _SHELL_TOOLS.get(client, "bash"), input_key: {"command": command}}

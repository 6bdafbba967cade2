"""`ssh-guard run`, which is also `ssh/connect.sh`."""

from __future__ import annotations

import os

from ssh_guard import run_options
from ssh_guard.cli import output
from ssh_guard.cli.people import refusal_of
from ssh_guard.gate.audit.results import record_end
from ssh_guard.gate.masking import MARKER
from ssh_guard.gate.request import Request, RunRequest
from ssh_guard.gate.result import WRONG_USAGE, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.transport.host_keys import HostKey

_LONGEST_TIMEOUT_SECONDS = 7 * 24 * 3600
_USAGE = "Usage: connect.sh [--json] [--dry-run] [--timeout SECONDS] HOST COMMAND..."


def run(arguments: list[str], project: str | None) -> int:
    parsed = run_options.parse(arguments)
    options = parsed.options
    if "--help" in options:
        from ssh_guard.cli.app import invoke

        return invoke(["run"], project)
    host, *words = parsed.operands or [""]
    command = parsed.command
    report = _JsonReport() if "--json" in options else _PlainReport()
    refusal = refusal_of(["run", *arguments])
    problem = parsed.problem or _usage_problem(parsed, host, words)
    if refusal or problem:
        result = Result(Request(host or None, command or None, project))
        if refusal:
            result.refuse(refusal)
            record_end(result)
        elif problem:
            result.fail("config", f"wrong usage: {problem}", _USAGE)
        report.finish(result)
        return result.exit_status if refusal else WRONG_USAGE
    if "--shell" in options:
        from ssh_guard.cli.shell import shell

        return shell(host, project, sudo="--sudo" in options)

    from ssh_guard.gate.run import run as run_through_gate

    request = RunRequest(
        host,
        command,
        project,
        timeout=parsed.timeout,
        dry_run="--dry-run" in options,
        allow_write="--allow-write" in options,
    )
    request.expect_plan = options.get("--expect-plan")
    request.token = os.environ.pop(run_options.TOKEN_VARIABLE, None)
    result = run_through_gate(request, report.stdout, report.stderr, accept_key=_accept_key)
    report.finish(result, result.redacted_plan() if request.dry_run else None)
    return result.exit_status


def _usage_problem(parsed: run_options.RunArguments, host: str, words: list[str]) -> str | None:
    options = parsed.options
    if "--shell" in options:
        others = [flag for flag in options if flag not in ("--shell", "--sudo")]
        return f"--shell takes no {others[0] if others else 'COMMAND'}" if others or words else None
    if "--sudo" in options:
        return "--sudo goes with --shell; a command says sudo itself"
    if not 0 < parsed.timeout <= _LONGEST_TIMEOUT_SECONDS:
        return f"--timeout takes a number of seconds, above 0 and at most {_LONGEST_TIMEOUT_SECONDS}"
    if not host:
        return "give a HOST and a COMMAND"
    if not parsed.command.strip():
        return f"give a COMMAND to run on {host}"
    if words[0].startswith("-") and words[0] != "--":
        return f"options stand before HOST, and {words[0].split()[0]} stands after it"
    return None


def _accept_key(name: str, key: HostKey) -> bool:
    from ssh_guard.cli.prompts import accept_key

    return accept_key(name, key)


class _PlainReport:
    __slots__ = ("_line_is_open",)

    def __init__(self) -> None:
        self._line_is_open = False

    def stdout(self, data: bytes) -> None:
        output.write(output.STDOUT, data)

    def stderr(self, data: bytes) -> None:
        output.write(output.STDERR, data)
        if data:
            self._line_is_open = not data.endswith(b"\n")

    def finish(self, result: Result, plan: dict[str, object] | None = None) -> None:
        if plan:
            output.show_fields(plan)
        if result.masked:
            values = "1 value was" if result.masked == 1 else f"{result.masked} values were"
            result.notices.append(f"{values} masked. {MARKER} is not what the server holds; never write it back.")
        if result.reason or result.hint or result.notices:
            from ssh_guard.cli.reports import say_how_it_ended

            if self._line_is_open:
                self.stderr(b"\n")
            say_how_it_ended(result)
            output.say(*result.notices)


class _JsonReport:
    __slots__ = ("_captures", "stderr", "stdout")

    def __init__(self) -> None:
        from ssh_guard.gate.capture import Capture

        self._captures = (Capture(), Capture())
        self.stdout, self.stderr = (capture.write for capture in self._captures)

    def finish(self, result: Result, plan: dict[str, object] | None = None) -> None:
        output.say(*result.notices)
        output.show_json(result.as_dict(*self._captures) | ({"plan": plan} if plan else {}))

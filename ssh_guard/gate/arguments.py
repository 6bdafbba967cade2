"""From the arguments of `run` to a request. The command line and the hook share it, so that both mean one plan."""

from __future__ import annotations

from ssh_guard.gate.request import RunRequest
from ssh_guard.run_options import DEFAULT_CONCURRENCY, SELECTORS, timeout_problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.run_options import RunArguments

_LARGEST_COUNTS = {"--concurrency": 256, "--max-failures": 1_000_000}
_FOR_FLEETS = (*_LARGEST_COUNTS, "--fail-fast", "--total-timeout", "--jsonl")
_EXCLUSIVE = (("--json", "--jsonl"), ("--fail-fast", "--max-failures"), *(("--all", flag) for flag in SELECTORS[:-1]))


def usage_problem(parsed: RunArguments) -> str | None:
    options = parsed.options
    if parsed.problem:
        return parsed.problem
    if "--shell" in options:
        others = [flag for flag in options if flag not in ("--shell", "--sudo")]
        return f"--shell takes no {others[0] if others else 'COMMAND'}" if others or parsed.words else None
    if "--sudo" in options:
        return "--sudo goes with --shell; a command says sudo itself"
    for flag in options:
        if flag in _FOR_FLEETS and not parsed.is_fleet:
            return f"{flag} goes with --hosts, --group, --tag or --all"
        if flag.endswith("-timeout") and (problem := timeout_problem(flag, parsed.number(flag))):
            return problem
        if flag in _LARGEST_COUNTS and not (
            options[flag].isdigit() and 0 < parsed.number(flag) <= _LARGEST_COUNTS[flag]
        ):
            return f"{flag} takes a whole number from 1 to {_LARGEST_COUNTS[flag]}"
    for one, other in _EXCLUSIVE:
        if one in options and other in options:
            return f"give {one} or {other}, not both"
    return _operand_problem(parsed)


def _operand_problem(parsed: RunArguments) -> str | None:
    options, words = parsed.options, parsed.words
    if not (parsed.host or parsed.is_fleet):
        return "give a HOST" if "--script" in options else "give a HOST and a COMMAND"
    if words and words[0].startswith("-") and words[0] != "--":
        return f"options stand before {'--' if parsed.is_fleet else 'HOST'}, and {words[0].split()[0]} stands after it"
    if "--script" not in options:
        return None if parsed.command.strip() else f"give a COMMAND to run on {parsed.host or 'the hosts'}"
    if parsed.command:
        return "give --script or a COMMAND, not both"
    return "--script - and --stdin cannot share stdin" if options["--script"] == "-" and "--stdin" in options else None


def request_of(parsed: RunArguments, project: str | None) -> RunRequest:
    """For arguments with no usage problem. It reads a script, and so may raise `NotAllowed` or `ConfigError`."""
    options = parsed.options
    command = parsed.command
    if "--script" in options:
        from ssh_guard.gate.local_sources import read_script

        command = read_script(options["--script"], project)
    request = _fleet_request(parsed, command, project) if parsed.is_fleet else RunRequest(parsed.host, command, project)
    request.timeout = parsed.timeout
    request.dry_run = "--dry-run" in options
    request.allow_write = "--allow-write" in options
    request.expect_plan = options.get("--expect-plan")
    request.directory = options.get("--cwd")
    request.pty = "--pty" in options
    if "--stdin" in options:
        from ssh_guard.gate.command_input import CommandInput

        request.input = CommandInput(0)
    return request


def _fleet_request(parsed: RunArguments, command: str, project: str | None) -> RunRequest:
    from ssh_guard.gate.fleet import FleetRequest, Selector

    selector = Selector(names=parsed.items("--hosts"), groups=parsed.items("--group"), tags=parsed.items("--tag"))
    request = FleetRequest(selector, command, project)
    request.concurrency = int(parsed.number("--concurrency") or DEFAULT_CONCURRENCY)
    request.max_failures = 1 if "--fail-fast" in parsed.options else int(parsed.number("--max-failures")) or None
    request.total_timeout = parsed.number("--total-timeout") or None
    return request

"""`ssh-guard logs`."""

from typing import Annotated

import typer

from ssh_guard.cli import output
from ssh_guard.cli.prompts import accept_key
from ssh_guard.cli.reports import masking_notice, say_how_it_ended
from ssh_guard.gate.result import WRONG_USAGE
from ssh_guard.run_options import DEFAULT_TIMEOUT_SECONDS

_SOURCE_HELP = "A path, unit:NAME, journal:, docker:NAME, podman:NAME or pod:[NAMESPACE/]NAME[/CONTAINER]."
_TIME_HELP = "From this time on: 30m, 2h or 7d ago, today, 14:00 or 2027-01-31T14:00. Reads rotated files too."
_LIMIT_HELP = "Show the last N entries (100), or with --errors the N largest groups (10)."


def logs(
    invocation: typer.Context,
    host: Annotated[str, typer.Argument(metavar="HOST")],
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=_SOURCE_HELP)],
    *,
    errors: Annotated[bool, typer.Option("--errors", help="Group the errors, with their stack traces.")] = False,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_TIME_HELP)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    lines: Annotated[str | None, typer.Option(metavar="FIRST:LAST", help="Only these lines of a file.")] = None,
    grep: Annotated[str | None, typer.Option("--grep", "-e", metavar="REGEX", help="Only entries that match.")] = None,
    fixed: Annotated[bool, typer.Option("--fixed", "-F", help="The pattern is plain text.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Match in any case.")] = False,
    context: Annotated[int, typer.Option("--context", "-C", metavar="N", help="N entries round each match.")] = 0,
    limit: Annotated[int | None, typer.Option("--limit", "--tail", "-n", metavar="N", help=_LIMIT_HELP)] = None,
    rotated: Annotated[bool, typer.Option("--rotated", help="Read the file's rotated parts too.")] = False,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of times that name none. Default: the server's.")
    ] = None,
    sudo: Annotated[bool, typer.Option("--sudo", help="Read as root, where the host permits it.")] = False,
    server_filter: Annotated[bool, typer.Option(help="Let the server drop lines that cannot be wanted.")] = True,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The deadline.")] = DEFAULT_TIMEOUT_SECONDS,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and connect to nothing.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="No progress and no notices.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Read a log file, a systemd unit's log or a container's."""
    from ssh_guard.actions.logs import LogsRequest, Query, read_logs

    query = Query(
        source,
        since=since,
        until=until,
        lines=lines,
        grep=grep,
        fixed=fixed,
        ignore_case=ignore_case,
        context=context,
        errors=errors,
        limit=limit,
        rotated=rotated,
        timezone=timezone,
        sudo=sudo,
        server_filter=server_filter,
    )
    request = LogsRequest(host, query, invocation.obj.project, timeout=timeout, dry_run=dry_run)
    report = read_logs(request, progress=None if quiet else output.say, accept_key=accept_key)
    result = report.result
    if as_json:
        output.show_json(report.as_dict())
    else:
        if dry_run and (plan := result.redacted_plan()):
            output.show_fields(plan)
        output.write(output.STDOUT, report.text().encode())
        say_how_it_ended(result)
        if not quiet:
            output.say(*result.notices, masking_notice(result.masked))
    raise typer.Exit(WRONG_USAGE if report.is_wrong_usage else result.exit_status)

"""The `ssh-guard` command. The calls that agents make all day never import typer, which costs more than they do."""

from __future__ import annotations

import os
import sys

from ssh_guard.config.errors import ConfigError

_READER_GONE = 141


def main(arguments: list[str] | None = None, project: str | None = None) -> int:
    """Return the exit status. `project` is found from the working directory unless it is given."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if stream is None:  # It was closed, and the next file or connection would take its number.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    try:
        return _dispatch(arguments, project)
    except KeyboardInterrupt:
        from ssh_guard.gate.result import INTERRUPTED

        return INTERRUPTED
    except BrokenPipeError:
        return _READER_GONE
    except ConfigError as error:
        from ssh_guard.cli import failure

        return failure.misconfigured(arguments, error.reason, error.hint)


def _dispatch(arguments: list[str], project: str | None) -> int:
    if project is None:
        from ssh_guard.config.paths import find_project

        project = find_project()
    if arguments[:1] == ["run"]:
        from ssh_guard.cli.run import run

        return run(arguments[1:], project)
    if arguments[:1] == ["file"]:
        from ssh_guard.cli.file_options import VERBS

        if arguments[1:] and arguments[1] in VERBS:
            from ssh_guard.cli.file import file

            return file(arguments[1], arguments[2:], project)
    if arguments[:1] == ["logs"]:
        from ssh_guard.cli.logs import logs

        return logs(arguments[1:], project)
    if arguments[:1] == ["sql"]:
        from ssh_guard.cli.sql import sql

        return sql(arguments[1:], project)
    if arguments[:1] == ["inspect"]:
        from ssh_guard.cli.inspect import inspect

        return inspect(arguments[1:], project)
    if arguments[:1] == ["terminal"]:
        from ssh_guard.cli.terminal import terminal

        return terminal(arguments[1:], project)
    if arguments[:2] == ["runbook", "run"]:
        from ssh_guard.cli.runbook_run import run as run_runbook

        return run_runbook(arguments[2:], project)
    if arguments[:1] == ["check"] and sorted(arguments[1:]) in (["--jsonl"], ["--jsonl", "--local"]):
        from ssh_guard.cli.verdicts import answer_lines

        return answer_lines(project, local="--local" in arguments)
    from ssh_guard.cli.app import invoke

    return invoke(arguments, project)

"""`ssh-guard approve` and `ssh-guard deny`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

import typer

from ssh_guard.cli import output, prompts
from ssh_guard.cli.reports import say_how_it_ended
from ssh_guard.cli.shared_options import Json
from ssh_guard.gate import answers, approvals
from ssh_guard.gate.approvals import Waiting
from ssh_guard.gate.result import REFUSED, Result
from ssh_guard.gate.showing import lines_of

Id = Annotated[str | None, typer.Argument(metavar="[ID]", help="The request. Without it, each one that waits.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask. With no ID, exactly one request must be waiting.")]


def approve(
    request_id: Id = None,
    yes: Yes = False,
    only_list: Annotated[bool, typer.Option("--list", help="Show what waits, and answer nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Let a waiting plan run once, within 15 minutes. For a person only."""
    if only_list:
        _list(_chosen(request_id), as_json)
    else:
        done = "Approved for one run in the next 15 minutes. Tell the agent to repeat its call."
        _answer_each(_chosen(request_id), "Approve", answers.approve, done, yes, as_json)


def deny(request_id: Id = None, yes: Yes = False, as_json: Json = False) -> None:
    """Turn a waiting plan down, or take back an approval that is not used yet. For a person only."""
    _answer_each(_chosen(request_id), "Deny", answers.deny, "Denied.", yes, as_json)


def _chosen(request_id: str | None) -> list[Waiting]:
    return approvals.waiting() if request_id is None else [approvals.find(request_id)]


def _shown(entry: Waiting) -> list[str]:
    origin = f" in {entry.project}" if entry.project else ""
    state = "" if entry.state == approvals.WAITING else f" ({entry.state} already)"
    asker = "" if entry.client == "unknown" else f" from {entry.client}"
    return [f"Request {entry.id}{asker}{origin}{state}", *lines_of(entry)]


def _list(entries: list[Waiting], as_json: bool) -> None:
    if as_json:
        output.show_json({"requests": [*map(asdict, entries)]})
        return
    for line in [line for entry in entries for line in ("", *_shown(entry))][1:] or ["Nothing is waiting."]:
        output.show(line)


def _answer_each(
    entries: list[Waiting], verb: str, answer: Callable[[Waiting], Result], done: str, yes: bool, as_json: bool
) -> None:
    if yes and len(entries) > 1:
        waiting = ", ".join(entry.id for entry in entries)
        raise typer.BadParameter(f"{len(entries)} requests are waiting, so --yes needs an ID: {waiting}")
    statuses = {}
    for entry in entries:
        if yes:
            output.say(*_shown(entry))
        elif not prompts.confirm(f"{verb} this?", "", *_shown(entry)):
            output.say(f"{entry.id} is left as it was.")
            statuses[entry.id] = REFUSED
            continue
        result = answer(entry)
        statuses[entry.id] = result.exit_status
        say_how_it_ended(result, "Nothing was changed.")
        if not (result.error_kind or as_json):
            output.show(done)
    if as_json:
        output.show_json({"requests": [{"id": name, "answered": not status} for name, status in statuses.items()]})
    elif not entries:
        output.show("Nothing is waiting.")
    raise typer.Exit(max(statuses.values(), default=0))

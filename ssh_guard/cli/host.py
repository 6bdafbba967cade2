"""`ssh-guard host`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated

import typer

from ssh_guard.cli import output, prompts
from ssh_guard.cli.reports import say_how_it_ended
from ssh_guard.cli.secret_prompts import move_passwords
from ssh_guard.config.host_file import KEYS
from ssh_guard.gate.request import TrustRequest

if TYPE_CHECKING:
    from ssh_guard.gate.enrolment import Review
    from ssh_guard.transport.host_keys import HostKey

app = typer.Typer(no_args_is_help=True, help="Set hosts up.")


def _read_fingerprint(text: str | None) -> str | None:
    if text is None:
        return None
    found = re.fullmatch(r"(?i:SHA256:)?([A-Za-z0-9+/]{43})=?", text.strip())
    if not found:
        raise typer.BadParameter("write it as `ssh-keygen -l` prints it: SHA256: and 43 characters")
    return f"SHA256:{found[1]}"


@app.command()
def trust(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A host's name or alias.")],
    fingerprint: Annotated[
        str | None, typer.Option(metavar="SHA256:…", help="Pin the key only if it is this.", callback=_read_fingerprint)
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the file, and a key seen for the first time.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Pin a host's key, accept what its file grants, and store its passwords. For a person only."""
    from ssh_guard.gate.enrolment import trust_host

    keys: list[dict[str, str]] = []
    reviews: list[Review] = []

    def accept_file(review: Review) -> bool:
        reviews.append(review)
        lines = _describe(review)
        if review.needs_consent and not yes:
            return prompts.confirm("Trust this file?", *lines)
        output.say(*lines)
        return True

    def accept_key(hop: str, key: HostKey) -> bool:
        return key.status == "unknown" if yes else prompts.accept_key(hop, key)

    def on_key(hop: str, key: HostKey) -> None:
        keys.append({"host": hop, "address": key.address, "algorithm": key.algorithm, "fingerprint": key.fingerprint})

    request = TrustRequest(name, context.obj.project, fingerprint=fingerprint)
    result = trust_host(request, accept_file=accept_file, accept_key=accept_key, on_key=on_key)
    trusted = result.error_kind is None
    if trusted:
        move_passwords(reviews[0].host, ask_person=not yes)
    if as_json:
        failure = {"error_kind": result.error_kind, "reason": result.reason, "hint": result.hint}
        output.show_json({"host": name, "trusted": trusted, "keys": keys, **failure})
    else:
        for key in keys:
            output.show("Pinned for {host} ({address}): {algorithm} {fingerprint}".format_map(key))
        if trusted:
            output.show(f"{name} is trusted.")
        say_how_it_ended(result, nothing_happened="The file was not trusted.")
    output.say(*result.notices)
    raise typer.Exit(result.exit_status)


def _describe(review: Review) -> list[str]:
    host = review.host
    lines = [f"{host.name} is {host.address}, from {host.path}"]
    if host.jumps:
        lines.append(f"It is reached through {', '.join(jump.address for jump in host.jumps)}")
    if host.replaces:
        lines.append(f"In this project it replaces your own host, {host.replaces}")
    if review.changes:
        lines.append("Changed since you trusted it:")
        lines += [f"  {term}: {old or '(unset)'} -> {new or '(unset)'}" for term, (old, new) in review.changes.items()]
    if review.stored:
        lines.append(f"It gets what you stored for that address: {', '.join(review.stored)}")
    if review.grants:
        lines.append("Beyond reading, it grants:")
        lines += [f"  {key}={value}: {KEYS[key].grants}" for key, value in review.grants.items()]
    return [line.replace("\n", ", ") for line in lines]

"""`file` as typer sees it, for the help alone: its verbs come from their one table, and `cli.file` carries them out."""

from collections.abc import Callable
from inspect import Signature

import typer

from ssh_guard.cli.file_options import OPTIONS, VERBS, Verb
from ssh_guard.cli.run_help import option_parameter, parameter

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Read, search, copy and change a server's files.")


def _command(verb: Verb) -> Callable[..., None]:
    def command(invocation: typer.Context, **_: object) -> None:
        typer.echo(invocation.get_help())

    operands = (parameter(f"word{at}", str, typer.Argument(metavar=name)) for at, name in enumerate(verb.operands))
    options = (option_parameter(OPTIONS[flag]) for flag in verb.flags)
    command.__signature__ = Signature([parameter("invocation", typer.Context), *operands, *options])  # type: ignore[attr-defined]
    return command


for _name, _verb in VERBS.items():
    app.command(_name, help=_verb.help)(_command(_verb))

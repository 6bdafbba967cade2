"""`file` as typer sees it, for the help alone: its verbs come from their one table, and `cli.file` carries them out."""

from collections.abc import Callable
from inspect import Signature

import typer

from ssh_guard.cli.file_options import VERBS
from ssh_guard.cli.run_help import option_parameter, parameter
from ssh_guard.cli.verbs import Verb

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Read, search, copy and change a server's files.")


def help_command(verb: Verb) -> Callable[..., None]:
    def command(invocation: typer.Context, **_: object) -> None:
        typer.echo(invocation.get_help())

    operands = (parameter(f"word{at}", str, typer.Argument(metavar=name)) for at, name in enumerate(verb.operands))
    options = map(option_parameter, verb.options.values())
    command.__signature__ = Signature([parameter("invocation", typer.Context), *operands, *options])  # type: ignore[attr-defined]
    return command


for _name, _verb in VERBS.items():
    app.command(_name, help=_verb.help)(help_command(_verb))

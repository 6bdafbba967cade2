"""`ssh-guard terminal`. An agent calls it often, so it is parsed without typer."""

from __future__ import annotations

import argparse

from ssh_guard.cli import output
from ssh_guard.gate.callers import client
from ssh_guard.run_options import DEFAULT_TIMEOUT_SECONDS, timeout_problem
from ssh_guard.terminal.client import DEFAULT_LINES, Terminals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from ssh_guard.terminal.client import Fields

SUMMARY = "Look at a terminal that the user shares, and run commands there."
VERBS = {
    "status": "List the shared terminals.",
    "screen": "Print what the terminal shows.",
    "scrollback": "Print the shell's last lines.",
    "execute": "Run a judged command in the shell's directory, while it waits at its prompt.",
    "input": "Type, once the user has handed the keyboard over. Ctrl-C always stops your own command.",
}
_WRONG_USAGE = 2
_FAILED = 255


class _WrongUsage(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _WrongUsage(message, f"See `{self.prog} --help`.")


def terminal(arguments: list[str], project: str | None) -> int:
    try:
        options = _parser().parse_args(arguments)
    except _WrongUsage as error:
        from ssh_guard.cli import failure

        return failure.misused(arguments, *error.args)
    except SystemExit as end:
        return int(end.code or 0)
    terminals = Terminals(project, client())
    if options.verb == "status":
        return _list(terminals.statuses(options.terminal), as_json=options.json)
    if options.verb == "execute":
        words = options.command[options.command[:1] == ["--"] :]
        answer = terminals.ask(options.terminal, "execute", {"command": " ".join(words), "timeout": options.timeout})
    elif options.verb == "input":
        answer = terminals.ask(options.terminal, "input", {"text": options.text, "keys": options.key})
    else:
        route = "screen" if options.verb == "screen" else f"scrollback?lines={options.lines}"
        answer = terminals.ask(options.terminal, route)
    if options.json:
        output.show_json(answer)
    else:
        _show(answer)
    status: int = answer.get("exit_status", _WRONG_USAGE if answer["error_kind"] == "usage" else _FAILED)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("ssh-guard terminal", description=SUMMARY, allow_abbrev=False)
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND")

    def verb(name: str) -> argparse.ArgumentParser:
        each = verbs.add_parser(name, help=VERBS[name], description=VERBS[name], allow_abbrev=False)
        each.add_argument("-t", "--terminal", metavar="NUMBER|HOST", help="which one, if several are shared")
        each.add_argument("--json", action="store_true", help="print one JSON object")
        return each

    verb("status")
    verb("screen")
    scrollback = verb("scrollback")
    scrollback.add_argument("-n", "--lines", type=int, default=DEFAULT_LINES, help="how many (default %(default)s)")
    execute = verb("execute")
    execute.add_argument("--timeout", type=_seconds, default=DEFAULT_TIMEOUT_SECONDS, metavar="SECONDS")
    execute.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="it comes after the options")
    keys = verb("input")
    keys.add_argument("text", nargs="?", default="", metavar="TEXT", help="typed as it is, before any keys")
    keys.add_argument("-k", "--key", action="append", default=[], help="Enter, Escape, Up, Ctrl-C…; may be repeated")
    return parser


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if problem := timeout_problem("it", seconds):
        raise argparse.ArgumentTypeError(problem)
    return seconds


def _list(statuses: list[Fields], *, as_json: bool) -> int:
    if as_json:
        output.show_json({"terminals": statuses})
        return 0
    for status in statuses:
        states = [f"the {status['keyboard']} has the keyboard"]
        states += ["a command of the agent's runs"] * status["executing"] + ["full screen"] * status["full_screen"]
        output.show(
            f"{status['terminal']}  {status['host']}  {status['columns']}x{status['rows']}  {', '.join(states)}"
        )
    if not statuses:
        output.say("no such terminal is shared. The user can open one with `ssh-guard share`.")
    return 0


def _show(answer: Fields) -> None:
    text = answer.get("text")
    output.write(output.STDOUT, (f"{text}\n" if text else answer.get("stdout", "")).encode())
    errors = answer.get("stderr", "")
    output.write(output.STDERR, errors.encode())
    if answer["reason"] or answer["hint"] or answer.get("masked") or answer.get("notices"):
        from ssh_guard.cli.reports import masking_notice, say_ending

        output.write(output.STDERR, b"\n" * (errors[-1:] not in "\n"))
        say_ending(
            answer["error_kind"], answer["reason"], answer["hint"], "Nothing ran." * (answer["executed"] is False)
        )
        output.say(masking_notice(answer.get("masked", 0)), *answer.get("notices", ()))

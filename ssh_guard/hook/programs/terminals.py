"""Terminal multiplexers: the commands that they start, and the keys that they type."""

from __future__ import annotations

from ssh_guard.hook.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call

_TMUX_STARTERS = (
    "new-session new-window neww split-window splitw respawn-pane respawnp respawn-window respawnw run-shell "
    "if-shell pipe-pane pipep display-popup popup"
)
_KEYS = {"Enter": "\n", "C-m": "\n", "C-j": "\n", "KPEnter": "\n", "Space": " ", "C-c": "\n", "C-u": "\n"}


def tmux(call: Call) -> None:
    options = call.options()
    for text in options.values("-c"):
        call.shell(text)
    command: list[str] = []
    for word in [*options.operands, ";"]:
        if word != ";":
            command.append(word)
        elif command:
            _tmux_command(call, command[0], command[1:])
            command = []


def _tmux_command(call: Call, name: str, arguments: list[str]) -> None:
    if name.startswith("send"):
        _type(call, "".join(_KEYS.get(key, key) for key in Options(arguments, ("-t", "-N", "-c")).operands))
    elif name in ("set-buffer", "setb"):
        _type(call, " ".join(Options(arguments, ("-b", "-t", "-n")).operands))
    elif any(starter.startswith(name) for starter in _TMUX_STARTERS.split()):
        values = ["-c", "-e", "-F", "-f", "-l", "-n", "-p", "-s", "-t", "-x", "-y"]
        if "popup" in name:
            values += ["-w", "-h", "-d", "-T"]
        elif name.startswith("split"):
            values.remove("-f")
        words = Options(arguments, values).operands
        if len(words) == 1 or name.startswith("if"):
            call.shell("".join(words[:1]))
        else:
            call.run(words)


def screen(call: Call) -> None:
    words = call.arguments
    position = 0
    while position < len(words) and words[position].startswith("-"):
        word = words[position]
        if word in ("-ls", "-list", "-wipe"):
            return
        takes_value = word == "-Logfile" or word[-1] in "SpcehtTsrx"
        position += 2 if takes_value and not "".join(words[position + 1 : position + 2]).startswith("-") else 1
    command = words[position:]
    if command[:1] == ["stuff"]:
        _type(call, " ".join(command[1:]).replace("\\n", "\n").replace("\\r", "\n").replace("^M", "\n"))
    else:
        call.run(command[command[:1] == ["exec"] :])


def _type(call: Call, keys: str) -> None:
    """Keys may be meant for any program, so text that is not shell is judged by its first words alone."""
    from ssh_guard.shell.errors import ShellError
    from ssh_guard.shell.parse import parse

    keys = keys.replace("\r", "\n")
    try:
        parse(keys)
    except ShellError:
        for line in keys.splitlines():
            call.run(line.split())
    else:
        call.shell(keys)

"""Shells: their `-c`, their script, or their input."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import nothing
from ssh_guard.hook.scripts import shell_script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call
    from ssh_guard.hook.files import Stream


def shell(call: Call) -> Stream:
    words = call.arguments
    position, letters = 0, ""
    while position < len(words) and words[position].startswith(("-", "+")):
        word = words[position]
        position += 1
        if word in ("-", "--"):
            break
        if word in ("--version", "--help"):
            return nothing
        if word.startswith(("--command=", "--init-command=")):
            return call.shell(word.partition("=")[2])
        if word in ("--rcfile", "--init-file") and words[position:]:
            shell_script(call, words[position], [], call.scope.child())
            position += 1
        elif word == "--command":
            letters += "c"
        elif not word.startswith("--"):
            letters += word if word.startswith("-") else ""
            position += word.count("o") + word.count("O")
    operands = words[position:]
    if "n" in letters:  # Only a check of syntax.
        return nothing
    scope = call.scope.child()
    if "BASH_ENV" in scope.variables:
        for name in scope.environment("BASH_ENV"):
            del scope.variables["BASH_ENV"]
            shell_script(call, name, [], scope)
            break
    if "c" in letters:
        scope.variables["0"] = [tuple(operands[1:2]) or (call.name,)]
        scope.variables["@"] = [tuple(operands[2:])]
        return call.walker.code("".join(operands[:1]), scope, call.stdin)
    name, *arguments = ["-", *operands] if "s" in letters or not operands else operands
    scope.variables["0"] = [(name,)]
    scope.variables["@"] = [tuple(arguments)]
    return shell_script(call, name, arguments, scope)


def source(call: Call) -> Stream:
    words = call.arguments[call.arguments[:1] == ["--"] :]
    if not words:
        return nothing
    if words[1:]:
        call.scope.assign("@", [tuple(words[1:])])
    return shell_script(call, words[0], words[1:], call.scope)


def from_input(call: Call) -> None:
    """`at` and `batch` run their input later."""
    options = call.options()
    if not options.has("-l", "-c", "-r", "-d"):
        shell_script(call, "".join(options.values("-f")[:1]) or "-", [], call.scope.child())


def crontab(call: Call) -> None:
    options = call.options()
    if options.has("-l", "-r", "-e"):
        return
    for line in call.open("".join(options.operands[:1]) or "-")().splitlines():
        line = line.lstrip(UNKNOWN)  # What `crontab -l` printed before it.
        schedule_fields = 1 if line.startswith("@") else 5
        if line.lstrip()[:1] in tuple("@*0123456789"):
            call.shell("".join(line.split(None, schedule_fields)[schedule_fields:]))


def powershell(call: Call) -> None:
    from ssh_guard.hook.languages import powershell

    powershell.judge_process(call)

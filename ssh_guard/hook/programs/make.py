"""make, where the call itself supplies the makefile: on its input, in `--eval`, or in a file that it has written."""

from __future__ import annotations

from ssh_guard.hook.files import STDIN_PATHS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call


def make(call: Call) -> None:
    options = call.options(anywhere=True)
    if options.has(*call.listed("inert")):
        return
    call.scope = scope = call.scope.child()
    for directory in options.values("-C", "--directory"):
        scope.cwd = scope.path(directory)
    names = options.values("-f", "--file", "--makefile") or ["GNUmakefile", "makefile", "Makefile"]
    supplied = [name for name in names if name in STDIN_PATHS or scope.path(name) in call.walker.files.written]
    if texts := options.values("-E", "--eval") + [call.open(name)() for name in supplied]:
        from ssh_guard.hook.languages.makefile import Makefile

        settings = dict(word.split("=", 1) for word in options.operands if "=" in word)
        goals = [word for word in options.operands if "=" not in word and not word.isdecimal()]  # As in `-j 4`.
        for command in Makefile("\n".join(texts), settings).commands(goals):
            call.walker.code(command, scope.child())

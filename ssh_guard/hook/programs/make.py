"""make, where the call itself supplies the makefile: on its input, in `--eval`, or in a file that it has written."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import STDIN_PATHS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call

_WITH_AMOUNT = ("-j", "--jobs", "-l", "--load-average", "--max-load")


def make(call: Call) -> None:
    # These take the next word only if it is a number, as `-j $(nproc)` will be.
    call.arguments = [
        word
        for previous, word in zip(["", *call.arguments], call.arguments, strict=False)
        if previous not in _WITH_AMOUNT or not word.replace(UNKNOWN, "0").replace(".", "").isdecimal()
    ]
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

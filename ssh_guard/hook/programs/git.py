"""git may use SSH to fetch and push, but not as a way to run something else."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call


def git(call: Call) -> None:
    commands = [
        value for name in ("GIT_SSH_COMMAND",) if name in call.scope.variables for value in call.scope.environment(name)
    ]
    if "-c" in call.arguments:
        for key, _, value in (setting.partition("=") for setting in call.options().values("-c")):
            if key.lower() == "core.sshcommand":
                commands.append(value)
            elif key.startswith("alias.") and value.startswith("!"):
                call.shell(f"{value[1:]} {' '.join(call.options().operands[1:2])}")
    # git adds the destination, so a command that already has one goes somewhere else. Without one, -G is harmless.
    for command in commands:
        if not command.startswith("sshpass"):
            scope = call.scope.child()
            scope.variables.pop("GIT_SSH_COMMAND", None)
            call.walker.code(f"{command.replace(UNKNOWN, '-v')} -G", scope)

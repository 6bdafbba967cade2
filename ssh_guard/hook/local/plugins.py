"""Claude Code's own command line, which can switch the guard's plugin off without naming a file."""

from __future__ import annotations

from ssh_guard.config.client_files import guards_everywhere
from ssh_guard.config.protected import SETTINGS
from ssh_guard.hook.block import Block
from ssh_guard.hook.local import operands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call


def claude(call: Call) -> None:
    words = {word.partition("@")[0] for word in call.arguments}
    groups = (("plugin", "plugins"), ("disable", "uninstall", "remove", "rm"), ("ssh-guard", "--all", "-a"))
    is_guarded = guards_everywhere() or call.walker.watch.protected.projects()
    if is_guarded and all(words.intersection(group) for group in groups):
        raise Block("it would switch the guard's plugin off", SETTINGS.hint)
    operands.use(call)

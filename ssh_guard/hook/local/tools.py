"""A client's own file tools. An adapter turns each into one of these calls, which never raise."""

from __future__ import annotations

import os

from ssh_guard.hook.block import Block
from ssh_guard.hook.deadline import Expired
from ssh_guard.hook.decide import fall_back
from ssh_guard.hook.local.watch import Watch
from ssh_guard.hook.scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def judge_read(path: str, cwd: str) -> Block | None:
    return _judge(path, cwd, lambda watch, scope: watch.read([os.path.expanduser(path)], scope))


def judge_write(path: str, cwd: str) -> Block | None:
    return _judge(path, cwd, lambda watch, scope: watch.change([os.path.expanduser(path)], scope))


def judge_search(path: str, cwd: str, flags: list[tuple[str, str]]) -> Block | None:
    """`flags` are ripgrep's, each with its value; the pattern is that of `-e`."""

    def search(watch: Watch, scope: Scope) -> None:
        from ssh_guard.hook.local.search import search_as_ripgrep
        from ssh_guard.hook.options import Options

        options = Options(["--", os.path.expanduser(path)], ())
        options.given = flags
        search_as_ripgrep(watch, scope, options)

    return _judge(path, cwd, search)


def _judge(path: str, cwd: str, check: Callable[[Watch, Scope], None]) -> Block | None:
    try:
        check(Watch(cwd), Scope(cwd))
    except Block as block:
        return block
    except (Exception, Expired) as error:
        return fall_back(path, error)
    return None

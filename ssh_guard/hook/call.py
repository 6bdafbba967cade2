"""From a program's name and arguments to the function, script or rules that say what it does."""

from __future__ import annotations

import os

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import STDIN_PATHS, concatenated, is_glob, nothing, unknown
from ssh_guard.hook.table import after_subcommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.files import Stream
    from ssh_guard.hook.options import Options
    from ssh_guard.hook.scope import Scope
    from ssh_guard.hook.table import Rule
    from ssh_guard.hook.walk import Walker


class Call:
    """What a handler gets. `words` is the whole command; `arguments` follows the subcommand that `rule` is for."""

    __slots__ = ("arguments", "name", "rule", "scope", "stdin", "subcommand", "walker", "words")

    def __init__(self, walker: Walker, words: list[str], scope: Scope, stdin: Stream) -> None:
        self.walker = walker
        self.words = words
        self.scope = scope
        self.stdin = stdin
        self.name = program_name(words[0])
        self.arguments = words[1:]
        self.subcommand: tuple[str, ...] = ()
        self.rule: Rule = {}

    def listed(self, key: str) -> list[str]:
        """A list of the rule's, which the tables write as words in one string."""
        words: str = self.rule.get(key, "")
        return words.split()

    def options(self, anywhere: bool = False) -> Options:
        from ssh_guard.hook.options import Options

        return Options(self.arguments, self.listed("values") + self.listed("code"), self.listed("switches"), anywhere)

    def run(self, words: list[str]) -> Stream:
        return self.walker.run(words, self.scope, self.stdin)

    def shell(self, text: str) -> Stream:
        """Follow text that this program hands to a new shell."""
        return self.walker.code(text, self.scope.child(), self.stdin)

    def open(self, name: str) -> Stream:
        return self.stdin if name in STDIN_PATHS else self.walker.files.open(self.scope.path(name))


def program_name(word: str) -> str:
    """Case does not count on macOS or Windows; `=ssh` is zsh's way to write its path."""
    name = word.rpartition("/")[2].rpartition("\\")[2].lower().removesuffix(".exe").removeprefix("=")
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pypy", "ruby", "perl", "php", "lua", "tclsh", "ksh") else name


def start(walker: Walker, words: list[str], scope: Scope, stdin: Stream) -> Stream:
    if not words:
        return nothing
    call = Call(walker, words, scope, stdin)
    word = words[0]
    rules = walker.table.get(call.name, [])
    outputs = []
    is_defined = word in scope.aliases or word in scope.functions
    if is_defined or UNKNOWN in call.name or is_glob(word):
        from ssh_guard.hook.names import follow_name

        outputs.append(follow_name(call))
    # A function may be out of reach, as it is behind `command`, so the program of that name is judged too.
    ruled_calls = []
    for subcommand, rule in rules:
        arguments = after_subcommand(subcommand, words[1:])
        if arguments is not None:
            ruled = Call(walker, words, walker.watch.scope_inside(call.name, rule, scope), stdin)
            ruled.subcommand, ruled.arguments, ruled.rule = subcommand, arguments, rule
            ruled_calls.append(ruled)
    # First, since following a script that is a secret could quote from it.
    if not is_defined or call.name in walker.watch.rules:
        walker.watch.program(Call(walker, words, scope, stdin), ruled_calls)
    if walker.exempt and _is_exempt(walker, word, scope):
        return unknown
    for ruled in ruled_calls:
        module, _, function = ruled.rule["handler"].rpartition(".")
        handler = getattr(__import__(f"ssh_guard.hook.programs.{module}", fromlist=[function]), function)
        if output := handler(ruled):
            outputs.append(output)
    if call.name not in ("connect.sh", "ssh-guard"):
        # In addition to all else, so that declaring a wrapper can only block more.
        for declared in _declared(call):
            from ssh_guard.hook.names import follow_declared

            follow_declared(call, declared)
        paths = [scope.path(word)] if "/" in word else _written_as(walker, word, scope)
        for path in paths:
            if not rules or path in walker.files.written or not _is_installed(path, scope):
                from ssh_guard.hook.scripts import execute

                outputs.append(execute(call, path))
    return concatenated(outputs) if outputs else unknown


def _declared(call: Call) -> list[list[str]]:
    """The further words of each wrapper of this name in policy, which is read only once that may matter."""
    walker = call.walker
    if walker.wrappers is None:
        if not any(_may_be_command(call, word) for word in call.arguments):
            return []
        from ssh_guard.config.paths import find_project
        from ssh_guard.config.policy import wrappers_in

        walker.wrappers = {}
        for name, *words in wrappers_in(find_project(walker.watch.start_directory)):
            walker.wrappers.setdefault(program_name(name), []).append(words)
    return walker.wrappers.get(call.name, [])


def _may_be_command(call: Call, word: str) -> bool:
    walker, name = call.walker, program_name(word)
    if " " in word or name in walker.table or name in walker.watch.rules or name in walker.files.written_by_name:
        return True
    path = call.scope.path(word) if "/" in word else ""
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _is_exempt(walker: Walker, word: str, scope: Scope) -> bool:
    if "/" in word:
        path = scope.path(word)
        is_program = _is_installed(path, scope) and path not in walker.files.written
        return walker.is_exempt(path) or (is_program and os.path.basename(word) in walker.exempt)
    return word in walker.exempt and not _written_as(walker, word, scope)


def _written_as(walker: Walker, name: str, scope: Scope) -> list[str]:
    """The files of this call that PATH may lead to."""
    paths = walker.files.written_by_name.get(name)
    if not paths:
        return []
    directories = ":".join(scope.environment("PATH")).split(":")
    reachable = {scope.path(f"{directory}/{name}") for directory in directories}
    return [path for path in paths if path in reachable or path.endswith(f"bin/{name}")]


def _is_installed(path: str, scope: Scope) -> bool:
    """A program of the tables is judged by its rules alone, unless it is a script of the project's with that name."""
    return "bin/" in path and (not path.startswith(scope.cwd) or "venv/" in path)

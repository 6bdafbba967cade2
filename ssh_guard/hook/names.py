"""A command whose name is not simply a program's: an alias, a function, a glob, or something unknown."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import concatenated, is_glob, unknown
from ssh_guard.shell.quoting import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call
    from ssh_guard.hook.files import Stream


def shell_text(words: list[str]) -> str:
    return " ".join(word if word == UNKNOWN else quote(word) for word in words)


def follow_name(call: Call) -> Stream:
    word = call.words[0]
    if word in call.scope.aliases:
        inner = call.scope.child()
        return call.walker.code(f"{inner.aliases.pop(word)} {shell_text(call.arguments)}", inner, call.stdin)
    if word in call.scope.functions:
        return _function(call, word)
    return _unknown(call) if UNKNOWN in call.name else _glob(call)


def _function(call: Call, name: str) -> Stream:
    walker, scope = call.walker, call.scope
    if ("function", name) in walker.entered:
        return unknown
    walker.entered.append(("function", name))
    outer = scope.variables.get("@", [(UNKNOWN,)])
    scope.variables["@"] = [tuple(call.arguments)]
    # Its assignments may be local, so they add to the caller's values.
    output = walker.maybe([scope.functions[name]], scope, call.stdin)
    scope.variables["@"] = outer
    walker.entered.pop()
    return output


def _unknown(call: Call) -> Stream:
    """It may be any function, or empty, or a wrapper as `$SUDO` is, or a shell, or the helper."""
    prefix, suffix = call.name.partition(UNKNOWN)[0], call.name.rpartition(UNKNOWN)[2]
    if prefix or suffix:
        for name in list(call.scope.functions):
            if name.startswith(prefix) and name.endswith(suffix):
                _function(call, name)
        if (known := call.name.replace(UNKNOWN, "")) in call.walker.table:
            call.run([known, *call.arguments])
    elif call.arguments[:1] in (["-c"], ["-lc"]):
        call.run(["sh", *call.arguments])
    elif "--allow-write" in call.arguments or call.arguments[:1] == ["--shell"]:
        call.run(["ssh-guard", "run", *call.arguments])
    else:
        rest = [word for word in call.arguments if word != UNKNOWN]
        # A lone path is more likely the operand of `$EDITOR` than a script.
        if rest and call.arguments[1:] and "/" not in rest[0].replace("/bin/", "", 1).replace("/usr", "", 1):
            call.run(call.arguments[call.arguments.index(rest[0]) :])
    return unknown


def _glob(call: Call) -> Stream:
    import fnmatch

    found = call.walker.files.matching(call.scope.path(call.words[0]))
    if not found and sum(map(str.isalpha, call.name)) > 1:
        found = fnmatch.filter(["ssh", "scp", "sftp", "rsync", "ssh-guard", "connect.sh"], call.name)
    return concatenated([call.run([path, *call.arguments]) for path in found if not is_glob(path)])

"""Programs that start another program."""

from __future__ import annotations

from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import concatenated, unknown
from ssh_guard.hook.scope import WHOLE_ENVIRONMENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call
    from ssh_guard.hook.files import Stream


def wrapper(call: Call) -> Stream | None:
    """The keys of its rule are explained in wrappers.toml."""
    options = call.options(anywhere=call.rule.get("command") == "none")
    if options.has("--help", "--version", *call.listed("inert")):
        return None
    # `command cd` and `builtin export` act on this shell.
    scope = call.scope if call.name in ("command", "builtin") else call.scope.child()
    if call.rule.get("other_user") or options.has(*call.listed("clear")):
        scope.variables[WHOLE_ENVIRONMENT] = [()]
    for name in options.values(*call.listed("unset")):
        scope.variables[name] = [()]
    for directory in options.values(*call.listed("directory")):
        scope.cwd = scope.path(directory)
    words = options.operands
    if skipped := call.rule.get("operands", 0):
        from ssh_guard.hook.options import Options

        later = Options(words[skipped:], call.listed("values") + call.listed("code"), call.listed("switches"))
        options.given += later.given
        words = later.operands
    settings = options.values(*call.listed("set"))
    while words and (words[0] == "-" or words[0].partition("=")[1:2] == ("=",)) and " " not in words[0].split("=")[0]:
        settings.append(words[0] if words[0] != "-" else f"{WHOLE_ENVIRONMENT}=")
        words = words[1:]
    for name, _, value in (setting.partition("=") for setting in settings):
        scope.variables[name] = [(value,)]
    walker, stdin = call.walker, call.stdin
    style = call.rule.get("command", "words")
    if style == "after --":
        words = call.arguments[call.arguments.index("--") + 1 :] if "--" in call.arguments else words
    if options.has(*call.listed("code")):
        from ssh_guard.hook.names import shell_text

        rest = shell_text(words) if call.name == "env" else ""
        return concatenated(
            [walker.code(f"{text} {rest}", scope, stdin) for text in options.values(*call.listed("code"))]
        )
    words = options.values("--entrypoint") + words
    if style == "none" or not words:
        return (
            walker.run(["sh"], scope, stdin) if call.rule.get("shell") or options.has(*call.listed("login")) else None
        )
    if style == "each":
        return concatenated([walker.code(word, scope.child(), stdin) for word in words])
    if style == "joined" or (style == "either" and " " in words[0]):
        return walker.code(" ".join(words), scope, stdin)
    if call.rule.get("package"):
        words = [words[0].partition("==")[0].rpartition("/")[2].partition("@")[0], *words[1:]]
    if call.rule.get("scripts") and words[0].endswith((".py", "-")):
        words = ["python", *words]
    if options.has("-m", "--module") and call.rule.get("scripts"):
        words = ["python", "-m", *words]
    return walker.run(words, scope, stdin)


def find(call: Call) -> Stream:
    words = call.arguments
    names = [words[index + 1] for index, word in enumerate(words[:-1]) if word in ("-name", "-iname")]
    found = f"{UNKNOWN}/{names[0]}" if len(names) == 1 and "*" not in names[0] else UNKNOWN
    command: list[str] | None = None
    for word in [*words, ";"]:
        if command is None:
            command = [] if word in call.listed("actions") else None
        elif word in (";", "+"):
            call.run(command)
            command = None
        else:
            command.append(word.replace("{}", found))
    if call.name.endswith("find"):
        from ssh_guard.hook.local.find import follow

        found = "\n".join([*follow(call), found])
    return unknown if found == UNKNOWN else f"{found}\n".__str__


def xargs(call: Call) -> Stream:
    options = call.options()
    command = options.operands or ["echo"]
    marks = [mark or "{}" for mark in options.values("-I", "-J", "-i", "--replace")]
    text = call.stdin()
    if not marks:
        items = text.splitlines() if options.has("-0", "-d") else text.replace("'", "").replace('"', "").split()
        groups = [[item] for item in items] if options.values("-n") == ["1"] else [items]
        return concatenated([call.walker.run([*command, *group], call.scope) for group in groups or [[UNKNOWN]]])
    lines = dict.fromkeys(text.splitlines() or [UNKNOWN])
    calls = [[word.replace(marks[0], line) for word in command] for line in lines]
    return concatenated([call.walker.run(words, call.scope) for words in calls])


def parallel(call: Call) -> None:
    from ssh_guard.hook.block import direct_ssh
    from ssh_guard.hook.names import shell_text

    options = call.options()
    logins = options.values("-S", "--sshlogin", "--slf", "--sshloginfile")
    if any(login.rpartition("/")[2] != ":" for login in logins):
        raise direct_ssh("parallel --sshlogin")
    if options.has("--dry-run", "--dryrun", "--version", "--help"):
        return
    words = options.operands
    end = next((index for index, word in enumerate(words) if word.startswith(":::")), len(words))
    items = [word for word in words[end:] if not word.startswith(":::")] or call.stdin().splitlines()
    if words[end : end + 1] == ["::::"]:
        items = [line for name in items for line in call.open(name)().splitlines()]
    template = shell_text(words[:end]) if options.has("-q", "--quote") else " ".join(words[:end])
    for item in dict.fromkeys(items or [UNKNOWN]):
        quoted = shell_text([item]) if template else item
        call.shell(template.replace("{}", quoted) if "{}" in template else f"{template} {quoted}")


def socat(call: Call) -> None:
    for address in call.arguments:
        for half in address.split("!!"):
            kind, _, command = half.partition(":")
            if kind.lower() in ("exec", "system", "shell"):
                call.shell(command.partition(",")[0].strip("'\""))

"""Redis commands, from operands or from standard input. Which of them read is in the rule's patterns."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from ssh_guard.readonly import credentials
from ssh_guard.readonly.argument import HOLE, Argument
from ssh_guard.readonly.languages import connections
from ssh_guard.readonly.verdict import SECRET, UNKNOWN, WRITE, Objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.call import Call

_SECRET_SETTINGS = (
    *("requirepass", "masterauth", "primaryauth", "sentinel-pass"),
    *("tls-key-file-pass", "tls-client-key-file-pass"),
)
_LISTS_KEYS = ("scan", "keys")
_SHOWS_BARE_VALUES = ("get", "mget", "hget", "hmget")


def judge(call: Call) -> None:
    connections.judge(call)
    if call.operands:
        _judge_command(call.operands, call)
        return
    for line in connections.known_input(call).split("\n"):
        if words := line.split():
            _judge_command([Argument.of(word) for word in words], call)


def _judge_command(words: list[Argument], call: Call) -> None:
    name = call.literal(words[0], "command").lower()
    if _is_listed("groups", name, call) and words[1:]:
        name += ":" + call.literal(words[1], "subcommand").lower()
    shown = f"`{call.name} {name.replace(':', ' ').upper()[:80]}`"
    if _is_listed("secrets", name, call):
        call.record(Objection(SECRET, f"{shown} shows password hashes", "`ACL USERS` lists the names."))
    elif _is_listed("writes", name, call):
        raise Objection(WRITE, f"{shown} changes the server", call.rule.hint)
    elif not _is_listed("reads", name, call):
        raise Objection(UNKNOWN, f"{shown} is not known to only read", call.rule.hint)
    if name == "acl:log" and not all(call.literal(word, "count").isdecimal() for word in words[2:]):
        raise Objection(WRITE, f"{shown} only reads with a count, or with nothing after it")
    if name.endswith("config:get") or name == "sentinel:config":
        _judge_settings(name, words[2:], call)
    for key in words[1:] if name in _SHOWS_BARE_VALUES else ():
        credentials.watch_entry(key, call.context, surely=True)
    call.context.output.learn(has_contents=name not in _LISTS_KEYS)


def _judge_settings(name: str, words: list[Argument], call: Call) -> None:
    if name == "sentinel:config" and (not words or call.literal(words[0], "subcommand").lower() != "get"):
        raise Objection(WRITE, f"`{call.name} SENTINEL CONFIG` only reads with `GET`")

    def check() -> None:
        for word in words:
            # A loop over written-out names is judged by those names.
            for text in word.candidates()[1:] or [word.text]:
                pattern = re.sub(r"[\\'\"]", "", text.lower().replace(HOLE, "*").replace("[^", "[!"))
                if any(fnmatchcase(setting, pattern) for setting in _SECRET_SETTINGS):
                    hint = "Name the settings, or a part of them: `CONFIG GET 'maxmemory*'`."
                    raise Objection(SECRET, f"`CONFIG GET` with {word.shown} would show a password", hint)

    call.context.inquiry.postpone(check)


def _is_listed(pattern: str, name: str, call: Call) -> bool:
    return re.fullmatch(call.rule.patterns[pattern], name) is not None

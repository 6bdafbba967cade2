"""Editors, debuggers and database clients, whose own commands can start a shell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call

# What may stand before a command in one argument: `--execute=`, `-Ne`, or vim's `+`.
_OPTION = r"\A(?:--?[\w-]+=|-[A-Za-z]*?[ce]|\+)"


def escapes(call: Call) -> None:
    """Any argument may hold commands, and so may the input. The keys of its rule are explained in wrappers.toml."""
    for argument in call.arguments:
        if _has_sign(call, argument):
            import re

            _follow(call, re.sub(_OPTION, "", argument))
    if not any(word in call.arguments for word in call.listed("input_is_text")) and _has_sign(call, call.stdin()):
        _follow(call, call.stdin())


def _has_sign(call: Call, text: str) -> bool:
    """Most commands start nothing, and are not worth importing `re`."""
    lowered = text.lower()
    return any(sign in lowered for sign in call.listed("signs"))


def _follow(call: Call, text: str) -> None:
    import re

    for match in re.finditer("|".join(call.rule["escapes"] + call.rule.get("text", [])), text, re.M | re.I):
        if match.lastindex:
            call.walker.code(match[match.lastindex], call.scope.child())

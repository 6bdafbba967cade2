"""Which files a git command shows the contents of. A path can stand alone, or after a revision as in `HEAD:.env`."""

from __future__ import annotations

from ssh_guard.readonly.verdict import WRITE, Objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.argument import Argument
    from ssh_guard.readonly.call import Call

_PATCH = (
    *("-p", "-u", "-U", "-c", "-W", "--patch", "--patch-with-stat", "--patch-with-raw", "--unified", "--cc", "--dd"),
    *("--binary", "--word-diff", "--color-words", "--check"),
)
_SUMMARY = ("-s", "--no-patch", "--quiet", "--stat", "--numstat", "--shortstat", "--name-only", "--name-status")
_NAMES_OF_MATCHES = ("-l", "-L", "--name-only", "--files-with-matches", "--files-without-match", "--count")
_BY_TIMESTAMPS = ("--quiet", "--exit-code", "--name-only", "--name-status", "--raw")
_EXCLUSIONS = (":!", ":^", ":(exclude")


def history(call: Call) -> None:
    """`git log` and its kin show contents only when asked to."""
    _show(call, call.values("-L"))
    if call.has(*_PATCH):
        files(call)


def changes(call: Call) -> None:
    """`git diff` and `git show` show contents unless asked for a summary, which does not apply to `REVISION:PATH`."""
    if call.head.text == "diff" and call.has(*_BY_TIMESTAMPS) and _compares_work_tree(call):
        # With the refresh switched off, these would count every file that was only touched as changed.
        reason = f"`{call.name}` rewrites the index to tell which files of the work tree have changed"
        raise Objection(WRITE, reason, "`git status --short` and `git diff --numstat` list them and leave it alone.")
    if call.has(*_SUMMARY) and not call.has(*_PATCH):
        _show(call, [operand for operand in call.operands if ":" in operand.text])
    else:
        files(call)


def files(call: Call) -> None:
    call.context.output.learn(has_contents=True)
    _show(call, call.operands)


def grep(call: Call) -> None:
    if not call.has(*_NAMES_OF_MATCHES):
        call.context.output.learn(has_contents=True)
        _show(call, call.operands if call.has("-e", "-f") else call.operands[1:])


def _compares_work_tree(call: Call) -> bool:
    end = next((index for index, word in enumerate(call.arguments) if word.text == "--"), None)
    operands = set(call.operands)
    revisions = [word.text for word in call.arguments[:end] if word in operands]
    is_range = len(revisions) > 1 or any(".." in text or text.endswith("^!") for text in revisions)
    return not (is_range or call.has("--cached", "--staged", "--no-index"))


def _show(call: Call, words: list[Argument]) -> None:
    for word in words:
        if not word.text.startswith(_EXCLUSIONS):
            call.shows_file(word.after(word.text.rfind(":") + 1))

"""The walk through conditions, loops and function definitions."""

from __future__ import annotations

from ssh_guard.hook import expand
from ssh_guard.hook.block import UNKNOWN
from ssh_guard.hook.files import concatenated, nothing
from ssh_guard.shell import tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.files import Stream
    from ssh_guard.hook.scope import Scope
    from ssh_guard.hook.walk import Walker

_MAX_ITEMS = 64


def compound(walker: Walker, node: tree.Node, scope: Scope, stdin: Stream) -> Stream:
    if isinstance(node, tree.Function):
        scope.functions[node.name] = node.body
        # A file may define far more than it uses. What the call itself defines, it means to use.
        if not walker.scripts:
            inner = scope.child()
            inner.variables["@"] = [(UNKNOWN,)]
            walker.statement(node.body, inner, stdin)
        return nothing
    walker.substitutions([child for child in node.children() if isinstance(child, tree.Word)], scope, stdin)
    if isinstance(node, tree.Case):
        return _case(walker, node, scope, stdin)
    bodies = [child for child in node.children() if isinstance(child, tree.Statement)]
    if not isinstance(node, (tree.For, tree.While, tree.ArithmeticFor)):
        return walker.maybe(bodies, scope, stdin)
    if isinstance(node, tree.For):
        items = [item for value in expand.fields(node.words, scope, walker) for item in value]
        # Numbers name no program and no host, so one stands for them all.
        scope.assign(node.name, [(UNKNOWN if item.isdigit() else item,) for item in items] or [()], _MAX_ITEMS)
    scope.loops += 1
    before = scope.variables.copy()
    output = walker.maybe(bodies, scope, stdin)
    if scope.loops == 1 and scope.variables != before:  # The next turn sees what this one assigned.
        walker.maybe(bodies, scope, stdin)
    scope.loops -= 1
    return output


def _case(walker: Walker, node: tree.Case, scope: Scope, stdin: Stream) -> Stream:
    """In a script, a branch that its arguments rule out is skipped: `./task.sh test` does not run `deploy`."""
    subjects = expand.strings(node.subject, scope, walker)
    is_known = (
        walker.scripts > 0
        and not scope.loops
        and not any(UNKNOWN in subject for subject in subjects)
        and all(item.terminator == ";;" for item in node.items)
    )
    outputs = []
    for item in node.items:
        walker.substitutions(item.patterns, scope, stdin)
        if not is_known or any(_may_match(subjects, pattern) for pattern in item.patterns):
            outputs.append(walker.maybe([item.body], scope, stdin))
        subjects = [subject for subject in subjects if all(pattern.text != subject for pattern in item.patterns)]
    return concatenated(outputs)


def _may_match(subjects: list[str], pattern: tree.Word) -> bool:
    text = pattern.text
    if text is None or any(mark in text for mark in "*?[("):
        return bool(subjects)
    return text in subjects

"""Judges a simple command: its assignments, its redirections and its call."""

from __future__ import annotations

from ssh_guard.readonly import constants, variables
from ssh_guard.readonly.argument import Argument
from ssh_guard.readonly.checks import with_checks
from ssh_guard.readonly.expansions import expand, judge_subscript, judge_word
from ssh_guard.readonly.programs import judge_call
from ssh_guard.readonly.redirects import judge_redirects
from ssh_guard.readonly.verdict import UNKNOWN, Objection
from ssh_guard.shell.tree import Assignment, Command, Statement, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.context import Context

FUNCTION_PREFIX = "ssh_guard_function_"
_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


def judge_command(command: Command, context: Context) -> Command:
    words = command.words
    if words and words[0].text in _DECLARATIONS:
        from ssh_guard.readonly.arithmetic import quoted

        # bash does not split these values, but an older dash does.
        words = [Word([*map(quoted, word.parts)]) for word in words]
    arguments = expand(words, context)
    assignments = []
    for assignment in command.assignments:
        try:
            assignments.append(_judge_assignment(assignment, arguments, context))
        except Objection as objection:
            context.inquiry.record(objection)
    redirects, inner = judge_redirects(command.redirects, context)
    values = [argument.value for argument in arguments]
    if inner.stdin is not context.stdin and "exec" in values and values[0] in ("exec", "command", "builtin"):
        context.inquiry.record(Objection(UNKNOWN, "`exec <` changes the input of all that follows", "Use `{ …; } <`."))
    if inner.stdin.text and any(isinstance(node, Command) for node in command.walk() if node is not command):
        # A substitution among its words may take some of the input first.
        inner = inner.having(stdin=inner.stdin.shared())

    if not arguments:
        inner.stdin.flow.feed(context.output)  # `$(<file)`
    elif arguments[0].value in context.shell.functions:
        _call_function(arguments, inner)
    else:
        arguments = with_checks(judge_call(arguments, inner), context.depth)
    if not (arguments or assignments or redirects):
        arguments = [Argument.of(":")]
    return Command([argument.word for argument in arguments], assignments, redirects)


def printed_text(statement: Statement) -> str | None:
    """All that a judged `echo`, `printf` or `true` prints, if every shell agrees on it."""
    if not isinstance(statement, Command) or statement.redirects:
        return None
    values = [Argument(word).value for word in statement.words]
    texts = [value for value in values if value is not None]
    if len(texts) != len(values) or not texts:
        return None
    program, *operands = texts
    if program in ("true", ":"):
        return ""
    if program == "echo" and not any(text.startswith("-") or "\\" in text for text in operands):
        return " ".join(operands) + "\n"
    if program == "printf" and len(operands) == 1 and not operands[0].startswith("-"):
        text = operands[0].replace("\\n", "\n").replace("\\r", "\r")
        return None if "%" in text or "\\" in text else text
    return None


def _call_function(arguments: list[Argument], context: Context) -> None:
    name = arguments[0].text
    stdin, output = context.shell.functions[name]
    context.stdin.flow.feed(stdin)
    output.feed(context.output)
    pass_parameters(arguments[1:], context)
    arguments[0].rewrite(FUNCTION_PREFIX + name)


def pass_parameters(arguments: list[Argument], context: Context) -> None:
    parameters = context.inquiry.variable("@")
    for argument in arguments:
        argument.flow.feed(parameters)
        parameters.learn([argument.text])


def _judge_assignment(assignment: Assignment, call: list[Argument], context: Context) -> Assignment:
    name, inquiry = assignment.name, context.inquiry
    subscript = judge_subscript(assignment.subscript, context)
    if isinstance(assignment.value, list):
        elements = expand(assignment.value, context)
        if call or any(element.text.startswith("[") for element in elements):
            raise Objection(UNKNOWN, f"this form of the array `{name}` is not judged", "Assign it alone: `a=(1 2)`.")
        inquiry.arrays.add(name)
        variables.assign(name, inquiry.variable(name), context)
        for element in elements:
            variables.assign(name, element, context)
        return Assignment(name, [element.word for element in elements], subscript, assignment.append)

    value = judge_word(assignment.value, context)
    is_whole = subscript is None and not assignment.append
    if subscript:
        inquiry.arrays.add(name)
    if call and is_whole and not (name == "IFS" and call[0].value == "read"):
        variables.export(name, value, context)
    elif call and not is_whole:
        raise Objection(UNKNOWN, f"adding to `{name}` before a command is not judged", "Assign it alone.")
    else:
        variables.assign(name, value if is_whole else value.flow, context)
        if not call and is_whole and context.is_unconditional and value.value is not None and "~" not in value.text:
            constants.note_constant(name, value.text, context.shell)
    return Assignment(name, value.word, subscript, assignment.append)

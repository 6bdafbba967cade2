"""Checks that run on the server, for words whose value is known only there.

A call with such words runs through a small POSIX script. Markers stand around each word, so that the script sees what
it expanded to. The markers are counted, so a value that imitates one fails the check.
"""

from __future__ import annotations

from ssh_guard.readonly.argument import Argument

# `;` and `+` would end a `find -exec`. TAG keeps a check inside xargs or find apart from one around it.
_SCRIPT = """\
no() { echo "ssh-guard: this call did not run: $1" >&2; exit 126; }
end() { case $m in *:one*) [ $n = 1 ] || no "a word that must be one argument expanded to $n";; esac; }
k=$1 i=0 n=0 m= c=; shift
for a do i=$((i+1)); case $a in
TAG:end|TAG:one|TAG:one-operand|TAG:operands) end; m=$a n=0 k=$((k-1));;
*) case $m in *operand*) case $a in -?*|[\\;+]) no "a value found at run time looks like an option";; esac;; esac
n=$((n+1)) c="$c \\"\\${$i}\\"";; esac; done
end; [ $k = 0 ] || no "a value found at run time imitates a marker"; eval "exec $c"\
"""


def with_checks(arguments: list[Argument], depth: int) -> list[Argument]:
    """The call, run through the checking script if any of its words asks for a check."""
    if not any(argument.must_be_single or argument.must_be_operand for argument in arguments):
        return arguments
    tag = f"ssh-guard-check-{depth}"
    marked = []
    for argument in arguments:
        kind = _kind_of_check(argument)
        argument.must_be_single = argument.must_be_operand = False
        marked += [Argument.of(f"{tag}:{kind}"), argument, Argument.of(f"{tag}:end")] if kind else [argument]
    if marked[-1] is not arguments[-1]:
        marked.pop()  # xargs and `find -exec {} +` put their words last.
    count = str(len(marked) - len(arguments))
    return [*map(Argument.of, ("sh", "-c", _SCRIPT.replace("TAG", tag), "sh", count)), *marked]


def _kind_of_check(argument: Argument) -> str:
    if argument.must_be_single:
        return "one-operand" if argument.must_be_operand else "one"
    return "operands" if argument.must_be_operand else ""

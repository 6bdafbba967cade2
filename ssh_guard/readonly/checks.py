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
TAG:*) end; m=$a n=0 k=$((k-1));;
*) case $m in *operand*) case $a in -?*|[\\;+]) no "a value found at run time looks like an option";; esac;; esac
case $m in *plain*) case $a in ''|[!A-Za-z0-9_]*|*[!A-Za-z0-9_.@:-]*) no "a value is no plain name";; esac;; esac
case $m in *path*) case $a in ''|[@:+-]*|*[!A-Za-z0-9_./@:+-]*) no "a value is no plain path";; esac;; esac
case $m in *valued*) case $a in -?) no "the value of $a is empty";; esac;; esac
n=$((n+1)) c="$c \\"\\${$i}\\"";; esac; done
end; [ $k = 0 ] || no "a value found at run time imitates a marker"; eval "exec $c"\
"""


def with_checks(arguments: list[Argument], depth: int) -> list[Argument]:
    """The call, run through the checking script if any of its words asks for a check."""
    if not any(argument.checks for argument in arguments):
        return arguments
    tag = f"ssh-guard-check-{depth}"
    marked = []
    for argument in arguments:
        kind = "-".join(argument.checks)
        argument.forget_checks()
        marked += [Argument.of(f"{tag}:{kind}"), argument, Argument.of(f"{tag}:end")] if kind else [argument]
    if marked[-1] is not arguments[-1]:
        marked.pop()  # xargs and `find -exec {} +` put their words last.
    count = str(len(marked) - len(arguments))
    return [*map(Argument.of, ("sh", "-c", _SCRIPT.replace("TAG", tag), "sh", count)), *marked]

"""jstack, jmap, jinfo and jcmd. They attach by sending SIGQUIT, which ends most processes that are not Java's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.call import Call

# To jcmd, 0 and a class's name select among the Java processes only.
_ONLY_JAVA = """\
for a do case $a in 0|*[A-Za-z]*) ;; *) grep -qs '/libjvm[.]so' "/proc/$a/maps" || {
echo "ssh-guard: this call did not run: $a is no Java process that this user can inspect" >&2; exit 126; };; esac; done
exec "$@"\
"""


def attach(call: Call) -> None:
    if call.operands:
        call.run_through(_ONLY_JAVA)

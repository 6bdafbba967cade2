"""What the clients of all databases share: where they connect, and what they are given on standard input."""

from __future__ import annotations

from ssh_guard.readonly import credentials
from ssh_guard.readonly.verdict import UNKNOWN, Objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.call import Call

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


def judge(call: Call) -> None:
    """A client that is pointed at another machine is a network program: no file's content goes into its arguments."""
    hosts = [host.text for host in call.values("-h", "--host") if not host.text.startswith("/")]
    hosts += [word.text for word in (*call.values("-u", "-d", "--dbname"), *call.operands[:1]) if "://" in word.text]
    remote = [host for host in hosts if host not in _LOCAL_HOSTS]
    call.context.inquiry.destinations += remote
    for argument in call.arguments[1:] if remote else ():
        credentials.watch_for_contents(argument, f"`{call.name}`", call.context)


def known_input(call: Call) -> str:
    if call.stdin is None:
        reason = f"`{call.name}` runs what it reads from its input, which is known only at run time"
        raise Objection(UNKNOWN, reason, call.rule.hint)
    return call.stdin

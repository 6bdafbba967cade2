"""What the gate would do with a request. Making a plan for a command touches neither the network nor a secret."""

from __future__ import annotations

from ssh_guard.config.digest import digest
from ssh_guard.gate.callers import client
from ssh_guard.gate.decision import PERSON, Findings, decide, risk_of
from ssh_guard.gate.limits import limits_of
from ssh_guard.readonly.verdict import READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.config.hosts import Host
    from ssh_guard.gate.decision import Decision
    from ssh_guard.gate.request import RunRequest
    from ssh_guard.transport.sudo import Sudo

# With the address, these settings say where an action lands and as whom.
_PLACING_KEYS = ("SSH_REMOTE_PATH", "SSH_KEY_PATH", "SSH_EXTRA_OPTS", "SSH_BIND")


class Plan:
    """Any action on one host or several, as a person is shown it.

    `kind` names the action ("run", "file write"), `text` is its exact subject, and `detail` more lines to show, such as
    a diff. `terms` holds whatever else must stay the same for an approval to hold, such as a file's old digest.
    """

    __slots__ = ("decision", "detail", "hosts", "kind", "notices", "risk", "terms", "text", "verdict")

    def __init__(
        self,
        kind: str,
        hosts: list[Host],
        text: str,
        decision: Decision,
        *,
        verdict: str,
        risk: str,
        detail: str = "",
        terms: dict[str, str] | None = None,
    ) -> None:
        self.kind = kind
        self.hosts = hosts
        self.text = text
        self.decision = decision
        self.verdict = verdict
        self.risk = risk
        self.detail = detail
        self.terms = terms or {}
        self.notices: list[str] = []

    @property
    def hash(self) -> str:
        """Covers what would happen and where. `detail` only illustrates: what it shows must be bound by `terms`."""
        places = sorted(
            digest(host.name, digest(*_way_to(host)), *(host.settings.get(key, "") for key in _PLACING_KEYS))
            for host in self.hosts
        )
        terms = (part for term in sorted(self.terms.items()) for part in term)
        return digest(self.kind, self.text, self.verdict, digest(*places), *terms)

    def as_dict(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            **self._subject(),
            "verdict": self.verdict,
            "risk": self.risk,
            "decision": self.decision.action,
            "reason": self.decision.reason,
            "plan_hash": self.hash,
        }

    def _subject(self) -> dict[str, object]:
        return {
            "hosts": [host.name for host in self.hosts],
            "addresses": [host.address for host in self.hosts],
            "text": self.text,
            **self.terms,
        }


class CommandPlan(Plan):
    """`posix` plans for a server that has no bash. `caller` is the client's name, where the environment cannot tell."""

    __slots__ = ("host", "judgement", "limits", "posix", "request", "sudo")

    def __init__(self, request: RunRequest, host: Host, *, posix: bool = False, caller: str = "") -> None:
        from ssh_guard.config.rules import Rules
        from ssh_guard.readonly.classify import classify

        self.request = request
        self.host = host
        self.posix = posix
        self.limits = limits = limits_of(host, request.project)
        rules = Rules(request.project)
        directory = host.settings.get("SSH_REMOTE_PATH", "")
        sudo = sudo_of(host) if "sudo" in request.command else None
        self.judgement = judgement = classify(
            request.command,
            rules=rules.book,
            posix=posix,
            directory=directory,
            sudo_options=sudo.options if sudo else ("-n",),
        )
        if judgement.verdict == READ and not (limits.denied or limits.reach):
            findings = Findings(judgement)
        else:
            from ssh_guard.gate.findings import examine

            findings = examine(request.command, judgement, rules.book, limits, directory)
        self.sudo = sudo if findings.sudo else None
        caller = caller or (client() if limits.clients else PERSON)
        super().__init__(
            "run",
            [host],
            request.command,
            decide(host, limits, judgement, findings, client=caller, allowed_by_person=request.allow_write),
            verdict=judgement.verdict,
            risk=risk_of(judgement.verdict, findings),
            terms={"timeout": f"{request.timeout:g} s"},
        )
        self.notices = rules.notices()

    def _subject(self) -> dict[str, object]:
        return {
            "host": self.host.name,
            "address": self.host.address,
            "via": [jump.address for jump in self.host.jumps],
            "directory": self.host.settings.get("SSH_REMOTE_PATH"),
            "access": self.limits.access,
            "command": self.text,
            "script": self.judgement.script,
            "sudo": self.judgement.sudo,
            "timeout": self.request.timeout,
        }


def sudo_of(host: Host) -> Sudo:
    """For one script. The password is not fetched until sudo asks for it."""
    from ssh_guard.gate import secrets
    from ssh_guard.transport.sudo import Sudo

    return Sudo(host.name, secrets.source(host, secrets.SUDO))


def _way_to(host: Host) -> list[str]:
    return [hop.address for hop in (*host.jumps, host)]

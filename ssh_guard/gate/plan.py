"""What the gate would do with a request. Making a plan touches neither the network nor a secret."""

from __future__ import annotations

from ssh_guard.gate.decision import decide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.config.hosts import Host
    from ssh_guard.gate.request import RunRequest


class Plan:
    """`posix` plans for a server that has no bash."""

    __slots__ = ("decision", "host", "judgement", "notices", "posix", "request")

    def __init__(self, request: RunRequest, host: Host, *, posix: bool = False) -> None:
        from ssh_guard.config.rules import Rules
        from ssh_guard.readonly.classify import classify

        self.request = request
        self.host = host
        self.posix = posix
        rules = Rules(request.project)
        self.notices = rules.notices()
        directory = host.settings.get("SSH_REMOTE_PATH", "")
        self.judgement = classify(request.command, rules=rules.book, posix=posix, directory=directory)
        self.decision = decide(host, self.judgement, allowed_by_person=request.allow_write)

    def as_dict(self) -> dict[str, object]:
        return {
            "host": self.host.name,
            "address": self.host.address,
            "via": [jump.address for jump in self.host.jumps],
            "directory": self.host.settings.get("SSH_REMOTE_PATH"),
            "access": self.host.access,
            "command": self.request.command,
            "script": self.judgement.script,
            "verdict": self.judgement.verdict,
            "sudo": self.judgement.sudo,
            "timeout": self.request.timeout,
            "decision": self.decision.action,
            "reason": self.decision.reason,
        }

"""What the classifier says about a command."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    Verdict = Literal["read", "secret", "unknown", "write"]

READ: Final = "read"
SECRET: Final = "secret"
UNKNOWN: Final = "unknown"
WRITE: Final = "write"
MILD_TO_STRICT: Final = (READ, SECRET, UNKNOWN, WRITE)


class Objection(Exception):
    """Why one part of a command is not a plain read. `reason` names the word; `hint` gives a reading form."""

    def __init__(self, verdict: Verdict, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.verdict = verdict
        self.reason = reason
        self.hint = hint

    @property
    def strictness(self) -> int:
        return MILD_TO_STRICT.index(self.verdict)


class Judgement:
    """The strictest verdict in a command, and the text to run in its place."""

    __slots__ = ("calls", "denied", "destinations", "hint", "reads_secret", "reason", "script", "sudo", "verdict")

    def __init__(self, objection: Objection | None = None) -> None:
        self.verdict: Verdict = objection.verdict if objection else READ
        self.reason = objection.reason if objection else "every part of this command only reads"
        self.hint = objection.hint if objection else ""
        self.sudo = False
        # Rendered from the judged tree; None if the command could not be parsed.
        self.script: str | None = None
        # The words of each program call, also those inside wrappers. "\0" stands for text known only at run time.
        self.calls: list[list[str]] = []
        # The operands of network programs, written in the same way.
        self.destinations: list[str] = []
        # Whether any part reads credentials, also where another part made the verdict stricter.
        self.reads_secret = self.verdict == SECRET
        # Whether one of the user's own deny rules matched.
        self.denied = False

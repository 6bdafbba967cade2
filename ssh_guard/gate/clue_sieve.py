"""Masking's clues, all looked for in one pass. The masking package cannot import a library, so it is handed this."""

from __future__ import annotations

from ssh_guard.gate.masking.scanner import ALL_RULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hyperscan import Database

    from ssh_guard.gate.masking.scanner import Rule


class ClueSieve:
    """For one thread at a time. It loads nothing until it is called."""

    __slots__ = ("_database",)

    def __init__(self) -> None:
        self._database: Database | None = None

    def __call__(self, text: bytes) -> list[Rule]:
        if self._database is None:
            self._database = _compile()
        found: set[int] = set()
        self._database.scan(text, lambda number, *_: found.add(number))
        return [ALL_RULES[number] for number in sorted(found)]


def _compile() -> Database:
    import hyperscan

    from ssh_guard.heap import keep_freed_blocks

    keep_freed_blocks()
    clues = [(clue, number, rule.folded) for number, rule in enumerate(ALL_RULES) for clue in rule.marks]
    database = hyperscan.Database()
    database.compile(
        expressions=[b"".join(b"\\x%02x" % byte for byte in clue) for clue, _, _ in clues],
        ids=[number for _, number, _ in clues],
        flags=[hyperscan.HS_FLAG_SINGLEMATCH | hyperscan.HS_FLAG_CASELESS * folded for _, _, folded in clues],
    )
    return database

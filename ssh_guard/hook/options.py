"""Options told from operands, for a program of which only the options that take a value are known."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


class Options:
    """`given` holds each flag with its value, "" for none.

    A flag takes a value if it is in `values`, or, where `switches` are listed instead, if it is not among those.
    Options end at the first operand unless they may stand `anywhere`.
    """

    __slots__ = ("given", "operands")

    def __init__(
        self, arguments: list[str], values: Collection[str], switches: Collection[str] = (), anywhere: bool = False
    ) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        words = iter(arguments)
        for word in words:
            if word == "--":
                break
            if not word.startswith("-") or (word == "-" and word not in switches):
                self.operands.append(word)
                if anywhere:
                    continue
                break
            if word.startswith("--") or word in values or word in switches:
                flag, equals, value = word.partition("=")
                takes_value = flag not in switches if switches else flag in values
                self.given.append((flag, next(words, "") if takes_value and not equals else value))
                continue
            for position, letter in enumerate(word[1:], 2):
                flag = f"-{letter}"
                if flag not in switches if switches else flag in values:
                    attached = word[position:]  # A lone `=` is the value, as in `awk -F=`.
                    self.given.append((flag, attached.removeprefix("=") or attached or next(words, "")))
                    break
                self.given.append((flag, ""))
        self.operands.extend(words)

    def values(self, *flags: str) -> list[str]:
        return [value for flag, value in self.given if flag in flags]

    def has(self, *flags: str) -> bool:
        return bool(self.values(*flags))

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


def spread_letters(arguments: list[str], values: Collection[str]) -> list[str]:
    """tar's old style, in which the values follow all the letters: `cfz NAME` is `-c -f NAME -z`."""
    if not arguments or arguments[0].startswith("-"):
        return arguments
    letters, *rest = arguments
    spread = [[f"-{letter}", *([rest.pop(0)] if f"-{letter}" in values and rest else [])] for letter in letters]
    return [word for words in spread for word in words] + rest


def remote_path(word: str) -> tuple[str, str] | None:
    """The host and path of `[user@]host:path`. A slash before the colon makes it a local name."""
    host, colon, path = word.partition("]:" if "[" in word.partition(":")[0] and "]:" in word else ":")
    return (host, path) if colon and host and "/" not in host else None

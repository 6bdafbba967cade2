"""The hosts of an SSH config. It is read as text, since `ssh -G` would run the commands of `Match exec`."""

import glob
import os
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ssh_guard.config.errors import ConfigError
from ssh_guard.config.sources.offer import Candidate, Offer, from_options, key_path_from_here
from ssh_guard.config.text_file import read_text
from ssh_guard.config.values import join_address

_LINE = re.compile(r"\s*(\w+)(?:\s*=\s*|\s+)(\S.*)")
_COMMENT = re.compile(r"(?<!\s)\s+#.*")


@dataclass
class _Block:
    """`patterns` is empty for a block that depends on more than the host's name."""

    patterns: list[str]
    options: list[tuple[str, str]] = field(default_factory=list)

    def covers(self, name: str) -> bool:
        matching = [each for each in self.patterns if fnmatchcase(name, each.removeprefix("!").replace("[", "[[]"))]
        return bool(matching) and not any(each.startswith("!") for each in matching)


def default_path() -> str:
    return os.path.expanduser("~/.ssh/config")


def read(path: str | None = None) -> Offer:
    """A host of the user's own config stays an alias, which ssh resolves. One of another file is copied."""
    path = path or default_path()
    offer = Offer()
    blocks = [_Block(["*"])]
    _read_file(path, blocks, offer, set())
    named: dict[str, list[int]] = defaultdict(list)
    general = []
    for index, block in enumerate(blocks):
        for pattern in block.patterns:
            if not _is_pattern(pattern):
                named[pattern].append(index)
        if any(map(_is_pattern, block.patterns)):
            general.append(index)
    is_own = os.path.realpath(path) == os.path.realpath(default_path())
    for name, indexes in named.items():
        covering = [blocks[index] for index in sorted({*indexes, *general}) if blocks[index].covers(name)]
        found, notes = from_options(option for block in covering for option in block.options)
        found["SSH_HOST"] = found.get("SSH_HOST", name).replace("%h", name)
        address = join_address(found)
        if "SSH_KEY_PATH" in found:
            found["SSH_KEY_PATH"] = key_path_from_here(re.sub("^%d", "~", found["SSH_KEY_PATH"]).replace("%n", name))
        offer.add(Candidate(name, {"SSH_HOST": name}, address) if is_own else Candidate(name, found, address, notes))
    return offer


def _is_pattern(word: str) -> bool:
    return any(mark in word for mark in "*?!")


def _read_file(path: str, blocks: list[_Block], offer: Offer, seen: set[str]) -> None:
    seen.add(os.path.realpath(path))
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (found := _LINE.fullmatch(line.rstrip())):
            continue
        keyword, rest = found[1].lower(), found[2]
        if not keyword.endswith("command"):
            rest = _COMMENT.sub("", rest)
        if keyword not in ("host", "match", "include"):
            blocks[-1].options.append((found[1], rest))
            continue
        place = f"{path}, line {number}"
        try:
            words = shlex.split(rest)
        except ValueError:
            raise ConfigError(f"{place}: a quote is not closed") from None
        if keyword == "host":
            blocks.append(_Block(words))
            offer.skipped += [
                (f"Host {word} ({place})", "a pattern, not a host") for word in filter(_is_pattern, words)
            ]
        elif keyword == "match":
            blocks.append(_Block(["*"] if rest.lower() == "all" else []))
            offer.skipped.append((f"Match ({place})", "a condition, not a host; it was not evaluated"))
        elif blocks[-1].patterns == ["*"]:
            for pattern in words:
                _include(pattern, place, blocks, offer, seen)
        else:
            offer.skipped.append((f"Include {rest} ({place})", "ssh applies it only within the block above it"))


def _include(pattern: str, place: str, blocks: list[_Block], offer: Offer, seen: set[str]) -> None:
    directory = glob.escape(os.path.dirname(default_path()))
    paths = sorted(filter(os.path.isfile, glob.glob(os.path.join(directory, os.path.expanduser(pattern)))))
    if not paths:
        offer.skipped.append((f"Include {pattern} ({place})", "no file matches it"))
    for path in paths:
        if os.path.realpath(path) not in seen:
            try:
                _read_file(path, blocks, offer, seen)
            except ConfigError as error:
                offer.skipped.append((f"Include {pattern} ({place})", error.reason))
            blocks.append(_Block(["*"]))

"""Which files are a log's earlier parts, and their order."""

import posixpath
import re
from dataclasses import dataclass

# By extension: how such a file starts, and what unpacks it.
PACKERS = {
    ".gz": (b"\x1f\x8b", "gzip"),
    ".xz": (b"\xfd7zXZ", "xz"),
    ".bz2": (b"BZh9", "bzip2"),
    ".zst": (b"\x28\xb5\x2f\xfd", "zstd"),
}
_DATE = r"[._-](?P<date>(?:19|20)\d\d-?\d\d-?\d\d(?:[T._-]?\d+)*|1\d{9})"


@dataclass(frozen=True)
class LogFile:
    path: str
    written: float


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def rotations(path: str, neighbours: list[LogFile]) -> list[LogFile]:
    """Oldest first. Names decide, since copying or packing a file can change its time."""
    stem, extension = map(re.escape, posixpath.splitext(posixpath.basename(path)))
    mark, packed = rf"(?:{_DATE}|\.(?P<number>\d{{1,4}}))", f"(?:{'|'.join(map(re.escape, PACKERS))})?"
    forms = (f"{stem}{extension}{mark}{packed}", f"{stem}{mark}{extension}{packed}")
    families: dict[tuple[int, bool], dict[tuple[int, ...], LogFile]] = {}
    # While a file is being packed it is there twice, and only the one with the shorter name is whole.
    for file in sorted(neighbours, key=lambda file: -len(file.path)):
        for index, form in enumerate(forms):
            if found := re.fullmatch(form, posixpath.basename(file.path)):
                age = tuple(map(int, re.findall(r"\d+", found["date"]))) if found["date"] else (-int(found["number"]),)
                families.setdefault((index, bool(found["date"])), {})[age] = file
                break
    in_turn = sorted(families.values(), key=lambda family: max(file.written for file in family.values()))
    return [family[age] for family in in_turn for age in sorted(family)]

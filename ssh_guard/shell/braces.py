"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

from ssh_guard.shell.errors import LimitError
from ssh_guard.shell.syntax import LETTERS, MAX_DEPTH, TOO_DEEP, is_number, joined, unquoted
from ssh_guard.shell.tree import Part, Text, Word

MAX_WORDS = 4096
MAX_CHARACTERS = 1 << 20

TYPE_CHECKING = False
if TYPE_CHECKING:
    # An unquoted brace or comma, a run of other unquoted characters, or any other part.
    Atoms = list[str | Part]


def expand_braces(word: Word) -> list[Word]:
    """The words that bash makes of `word`. Expanding one of them again leaves it as it is."""
    text = unquoted(word)
    if "{" not in text or ("," not in text and ".." not in text):
        return [word]
    atoms = _atoms(word)
    if text.count("{") * len(atoms) > MAX_CHARACTERS:  # Each opening brace may cost a scan of the word.
        raise LimitError("a word has too many unquoted braces")
    expansions = _expand(atoms, 0)
    if expansions == [atoms]:
        return [word]
    return [Word(joined([_part(atom) for atom in expansion])) for expansion in expansions if expansion]


def _atoms(word: Word) -> Atoms:
    atoms: Atoms = []
    for part in joined(word.parts):
        if isinstance(part, Text) and not part.quoted:
            marked = part.value.replace("{", "\0{\0").replace("}", "\0}\0").replace(",", "\0,\0")
            atoms += filter(None, marked.split("\0"))
        else:
            atoms.append(part)
    return atoms


def _part(atom: str | Part) -> Part:
    return Text(atom, atom in ("{", "}")) if isinstance(atom, str) else atom


def _expand(atoms: Atoms, depth: int) -> list[Atoms]:
    if depth > MAX_DEPTH:
        raise LimitError(TOO_DEEP)
    results: list[Atoms] = [[]]
    done = 0
    for start, atom in enumerate(atoms):
        # Bash leaves a leading `{}` alone, for the sake of find.
        if start < done or atom != "{" or (start == done and atoms[start + 1 : start + 2] == ["}"]):
            continue
        if not (bounds := _bounds(atoms, start)):
            continue
        inside = atoms[start + 1 : bounds[-1]]
        choices: list[Atoms] = []
        if "," in inside:
            for left, right in zip([start, *bounds], bounds):
                choices += _expand(atoms[left + 1 : right], depth + 1)
                _check_count(len(choices))
        else:
            choices = _sequence(inside) or [["{", *inside, "}"]]
        results = _product(results, atoms[done:start], choices)
        done = bounds[-1] + 1
    return _product(results, atoms[done:], [[]])


def _bounds(atoms: Atoms, start: int) -> list[int]:
    """Where the commas and the closing brace of the group at `start` are; empty if it is no group."""
    bounds = []
    level = 0
    dots = False
    for position in range(start + 1, len(atoms)):
        atom = atoms[position]
        if not isinstance(atom, str):
            continue
        if atom == "{":
            level += 1
        elif level:
            level -= atom == "}"
        elif atom == ",":
            bounds.append(position)
        elif atom == "}" and (bounds or dots):
            return [*bounds, position]
        elif ".." in (atom[:-1] if atoms[position + 1 : position + 2] == ["}"] else atom):
            dots = True
    return []


def _product(heads: list[Atoms], middle: Atoms, tails: list[Atoms]) -> list[Atoms]:
    _check_count(len(heads) * len(tails))
    size = (sum(map(_size, heads)) + _size(middle) * len(heads)) * len(tails) + sum(map(_size, tails)) * len(heads)
    if size > MAX_CHARACTERS:
        raise LimitError("braces expand to more than 1 MiB")
    return [head + middle + tail for head in heads for tail in tails]


def _size(atoms: Atoms) -> int:
    return sum(len(atom) if isinstance(atom, str) else size_of(atom) for atom in atoms)


def size_of(part: Part) -> int:
    """Roughly how many characters it takes to write, with its quotes or brackets."""
    if isinstance(part, Text):
        return len(part.value) + 2
    return sum(len(field) + 2 for node in part.walk() for field in node.fields() if isinstance(field, str)) + 2


def _check_count(count: int) -> None:
    if count > MAX_WORDS:
        raise LimitError(f"braces expand to more than {MAX_WORDS} words")


def _sequence(inside: Atoms) -> list[Atoms]:
    """The items of `1..9`, `a..z` or `01..10..3`; empty for anything else."""
    terms = inside[0].split("..") if len(inside) == 1 and isinstance(inside[0], str) else []
    if len(terms) not in (2, 3) or not all(map(_is_integer, terms[2:])):
        return []
    ends = terms[:2]
    letters = all(len(end) == 1 and end in LETTERS for end in ends)
    if not letters and not all(map(_is_integer, ends)):
        return []
    first, last = (ord(end) if letters else int(end) for end in ends)
    step = (abs(int(terms[2])) if terms[2:] else 1) or 1
    _check_count(abs(last - first) // step + 1)
    values = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if letters:
        return [[chr(value) if chr(value) in LETTERS else Text(chr(value).strip("\\"))] for value in values]
    padded = any(end.removeprefix("-").startswith("0") and end.removeprefix("-") != "0" for end in ends)
    width = max(map(len, ends)) if padded else 0
    return [[str(value).zfill(width)] for value in values]


def _is_integer(text: str) -> bool:
    return is_number(text[1:] if text.startswith(("+", "-")) else text) and len(text) < 64 and abs(int(text)) < 1 << 63

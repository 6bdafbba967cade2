"""Keys: their names, and whether those typed so far may have left text on the shell's line. None is ever kept."""

import re

INTERRUPT = b"\x03"
_NAMED = {
    "enter": "\r",
    "tab": "\t",
    "escape": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    "delete": "\x1b[3~",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    # As programs that ask for the keypad expect them. Line editors take both forms.
    "up": "\x1bOA",
    "down": "\x1bOB",
    "right": "\x1bOC",
    "left": "\x1bOD",
    "home": "\x1bOH",
    "end": "\x1bOF",
}
# What a terminal sends by itself: a change of focus, the mouse, and its answers to queries.
_REPORT = re.compile(
    rb"\x1b\[(?:[IO]|[0-9;]+[Rnt]|[?>][0-9;]*(?:[cnuR]|\$y)|[0-9;]+\$y|<[0-9;]+[Mm])|\x1b[]P][^\x07\x1b]*(?:\x07|\x1b\\)"
)
# Control and a key, in the protocols of kitty and of xterm, which vim and fish switch on.
_CONTROL = re.compile(rb"\x1b\[(?:(9[1-9]|1[01][0-9]|12[0-2]);(?:5|69|133|197)u|27;5;(9[1-9]|1[01][0-9]|12[0-2])~)")
_KEY = re.compile(rb"\x1b\[20[01]~|[\x16\x1b][\r\n]|[^\x00-\x1f\x7f]+|.", re.DOTALL)


def key_named(name: str) -> bytes:
    """`Enter`, `Up`, `Ctrl-C` and the like. Raises ValueError."""
    lowered = name.lower()
    if control := re.fullmatch(r"(?:ctrl[-+]|c-|\^)([a-z\[\]\\^_@])", lowered):
        return bytes([ord(control[1]) & 0x1F])
    if lowered not in _NAMED:
        raise ValueError(f"there is no key {name!r}; the keys are Ctrl-A to Ctrl-Z, {', '.join(_NAMED)}")
    return _NAMED[lowered].encode()


def pressed(data: bytes) -> bytes:
    """Only what the person pressed, with each control key as one byte."""
    if b"\x1b" not in data:
        return data
    return _CONTROL.sub(lambda key: bytes([int(key[1] or key[2]) & 0x1F]), _REPORT.sub(b"", data))


class Line:
    """The line is known to be empty after Enter or Ctrl-C, and after plain letters have been rubbed out again."""

    def __init__(self) -> None:
        self._letters = 0
        self._is_unknown = False
        self._is_pasting = False

    @property
    def is_empty(self) -> bool:
        return not (self._letters or self._is_unknown)

    def take(self, keys: bytes) -> None:
        for key in _KEY.findall(keys):
            if key in (b"\x1b[200~", b"\x1b[201~"):
                self._is_pasting, self._is_unknown = key == b"\x1b[200~", True
            elif self._is_pasting:
                continue
            elif key in (b"\r", b"\n", INTERRUPT):
                self._letters, self._is_unknown = 0, False
            elif key in (b"\x7f", b"\x08"):
                self._letters = max(0, self._letters - 1)
            elif key == b"\x15":
                self._letters = 0
            elif key[0] >= ord(" "):
                self._letters += len(key.decode(errors="replace"))
            elif key not in (b"\x04", b"\x0c"):
                self._is_unknown = True

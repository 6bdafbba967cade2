"""The backslash escapes of `$'...'`."""

from __future__ import annotations

_SINGLE = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?"))
_HEX_WIDTHS = {b"x": 2, b"u": 4, b"U": 8}
_HEX = b"0123456789abcdefABCDEF"


def decode(source: str) -> str:
    """The value of `$'source'` in a UTF-8 locale. Bytes that are not UTF-8 become surrogates, as in file names."""
    data = source.encode(errors="surrogateescape")
    value = bytearray()
    position = 0
    while (backslash := data.find(b"\\", position)) >= 0:
        value += data[position:backslash]
        meaning, length = _escape(data[backslash + 1 : backslash + 10])
        value += meaning
        position = backslash + 1 + length
    value += data[position:]
    return value.partition(b"\0")[0].decode(errors="surrogateescape")


def _escape(rest: bytes) -> tuple[bytes, int]:
    """What a backslash before `rest` stands for, and how much of `rest` it uses."""
    letter = rest[:1]
    if letter and rest[0] in _SINGLE:
        return bytes([_SINGLE[rest[0]]]), 1
    if digits := _leading(rest[:3], b"01234567"):
        return bytes([int(digits, 8) & 0xFF]), len(digits)
    if rest[:2] == b"x{":
        digits = _leading(rest[2:], _HEX)
        length = 2 + len(digits)
        return bytes([int(digits or b"0", 16) & 0xFF]), length + rest.startswith(b"}", length)
    if digits := _leading(rest[1 : 1 + _HEX_WIDTHS.get(letter, 0)], _HEX):
        code = int(digits, 16)
        meaning = bytes([code]) if letter == b"x" else chr(min(code, 0x10FFFF)).encode(errors="surrogatepass")
        return meaning, 1 + len(digits)
    if letter == b"c" and len(rest) > 1:
        return bytes([0x7F if rest[1:2] == b"?" else rest[1] & 0x1F]), 3 if rest[1:3] == b"\\\\" else 2
    return b"\\", 0


def _leading(data: bytes, allowed: bytes) -> bytes:
    return data[: len(data) - len(data.lstrip(allowed))]

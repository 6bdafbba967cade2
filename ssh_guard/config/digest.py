"""One digest for trust, plans and file names."""

from __future__ import annotations

from _blake2 import blake2b  # `hashlib` would load OpenSSL.


def digest(*parts: str) -> str:
    """40 hexadecimal digits. Trust records hold these, so the result for given parts must never change."""
    state = blake2b(digest_size=20)
    for part in parts:
        data = part.encode("utf-8", "surrogatepass")
        state.update(b"%d:%b" % (len(data), data))
    return state.hexdigest()

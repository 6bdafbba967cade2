"""Secrets in local files, told by content.

Lines are read loosely here, unlike in `env_file`: a password in a broken file, in a comment or under a misspelt key
is still a password.
"""

from __future__ import annotations

import os

from ssh_guard.config.text_file import SIZE_LIMIT

# An RSA key of 16,384 bits takes about 13,000 bytes.
LARGEST_KEY = 1 << 15
_SSH_KEY_STARTS = ("-----BEGIN OPENSSH PRIVATE KEY-----", "PuTTY-User-Key-File-")
_SECRET_NAMES = ("PASS", "PWD", "SECRET", "TOKEN")


def text_of(path: str) -> str:
    """The first MiB of a regular file. Without its NULs, UTF-16 reads well enough."""
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            data = file.read(SIZE_LIMIT)
    except OSError:
        return ""
    return data.replace(b"\0", b"").decode(errors="ignore").removeprefix("\ufeff")


def holds_password(line: str) -> bool:
    name, value = _setting(line)
    is_empty = value.partition(" #")[0].strip() in ("", '""', "''")
    return not is_empty and name.replace("-", "_").isidentifier() and any(part in name for part in _SECRET_NAMES)


def is_private_key(text: str) -> bool:
    return "PRIVATE KEY-----" in text


def is_ssh_key(text: str) -> bool:
    """In a format that only SSH uses. A key in PEM may as well be a web server's test fixture."""
    return text.lstrip().startswith(_SSH_KEY_STARTS)


def keys_named_in(path: str, base: str) -> list[str]:
    """The key files that a host file or an SSH config names. A relative one starts from `base`."""
    names = []
    for line in text_of(path).splitlines():
        name, value = _setting(line) if "_PATH" in line else ("", "")
        if name == "SSH_KEY_PATH":
            names.append(value.partition(" #")[0].strip())
        elif "-i" in line or "identityfile" in line.lower():
            words = line.replace("=", " ").replace('"', " ").replace("'", " ").split()
            names += [words[at] for at in range(1, len(words)) if words[at - 1].lower() in ("-i", "identityfile")]
    return [os.path.join(base, os.path.expanduser(name.strip("\"'"))) for name in names if name]


def _setting(line: str) -> tuple[str, str]:
    name, equals, value = line.partition("=")
    if not equals or ":" in name:
        name, _, value = line.partition(":")
    return name.lstrip("#; \t").upper().removeprefix("EXPORT").removeprefix("SET ").strip(), value.strip()

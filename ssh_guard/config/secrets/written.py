"""Take a password out of the host file in which it was written."""

import codecs
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from ssh_guard.atomic import write_file
from ssh_guard.config import env_file
from ssh_guard.config.errors import ConfigError

_COMMENT_AFTER_QUOTES = re.compile(r"""[^=]*=\s*(?:'(?:\\'|[^'])*'|"(?:\\"|[^"])*")\s*(#.*)""")


def remove(path: str, values: Mapping[str, str]) -> None:
    """Drop each line that gives a key this value. Its comment, and every other byte of the file, stays."""
    try:
        data = Path(path).read_bytes()
        mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        lines = data.removeprefix(mark).splitlines(keepends=True)
        entries = env_file.read(path)
        if Path(path).read_bytes() != data:
            raise ConfigError(f"{path} changed just now", "Try again.")
        for entry in entries:
            if values.get(entry.key) == entry.value:
                lines[entry.line - 1] = _comment_of(entry, lines[entry.line - 1])
        write_file(path, mark + b"".join(lines), stat.S_IMODE(os.stat(path).st_mode))
    except OSError as error:
        raise ConfigError(f"cannot take the password out of {path}: {error.strerror}") from None


def _comment_of(entry: env_file.Entry, line: bytes) -> bytes:
    comment = _COMMENT_AFTER_QUOTES.fullmatch(entry.source)
    if comment is None or entry.value in comment[1]:
        return b""
    return comment[1].encode() + line[len(line.rstrip(b"\r\n")) :]

"""Passwords on command lines, where only the program tells what an option means."""

from __future__ import annotations

import re

from ssh_guard.gate.masking.lines import before
from ssh_guard.gate.masking.shapes import read_password

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ssh_guard.gate.masking.scanner import Span

OPTION = rb"""-(?<=[ \0"']-)(?:[pPawuU]|-user\b|-proxy-user\b)"""
SQL = rb"identified (?:(?:with|via) ['`]?\w{1,40}['`]? )?(?:by|as|using)(?: password)?[ (]'([^'\n]{1,256})'"
PIPED = rb"""(?x)echo[ ](?:-n[ ])?(?:'([^'\n]{1,256})'|"([^"\n]{1,256})"|([^\s|]{1,256}))[ ]?\|[ ]?
    (?:sudo[ ](?:-\w[ ])?-[a-z]{0,3}S|(?:sudo[ ])?(?:chpasswd|passwd[ ]|[^|\n]{1,80}--password-stdin))"""

_ARGUMENT = rb"""(?:'([^'\n]{1,256})'|"([^"\n]{1,256})"|([^\s\0"'-][^\s\0"']*))"""
_ANY = rb"[ \0]?" + _ARGUMENT
_AFTER_USER = (
    rb"""[ \0=]?(?:'[^\s:']{0,99}:([^'\n]{1,256})'|"[^\s:"]{0,99}:([^"\n]{1,256})"|[^\s:]{0,99}:([^\s\0"']+))"""
)
_SAME_COMMAND = rb"(?:[ \0\"'][^|;&]*)?$"
_MEANINGS = {
    b"-p": (
        # With a space after it, mysql's -p asks for the password, and the next word is the database.
        (rb"\b(?:mysql|mariadb)[\w-]*" + _SAME_COMMAND, _ARGUMENT),
        (rb"\bsshpass[ \0](?:-\w[ \0])*$", _ANY),
        (
            rb"\b(?:mongo(?:sh|dump|restore|export|import|stat|top)?|(?:docker|podman|registry|oc|az) login)"
            + _SAME_COMMAND,
            _ANY,
        ),
    ),
    b"-P": ((rb"\b(?:sqlcmd|ipmitool)" + _SAME_COMMAND, _ANY),),
    b"-a": ((rb"\b(?:redis|valkey|keydb)-cli" + _SAME_COMMAND, _ANY),),
    b"-w": ((rb"\bldap[a-z]+" + _SAME_COMMAND, _ANY),),
    b"-U": ((rb"\bsmbclient" + _SAME_COMMAND, _AFTER_USER.replace(b":(", b"%(").replace(rb"\s:", rb"\s%")),),
    **dict.fromkeys((b"-u", b"--user", b"--proxy-user"), ((rb"\bcurl" + _SAME_COMMAND, _AFTER_USER),)),
}


def _read_option(text: bytes, match: re.Match[bytes]) -> Iterator[Span]:
    for program, argument in _MEANINGS[match[0]]:
        command = re.search(program, before(text, match.start()))
        # `find /var/lib/mysql -print` names a directory, and runs no client.
        if command and not re.match(rb"-p(?:rint|rune|erm|ath)\w?\b", text[match.start() : match.end() + 6]):
            value = re.compile(argument).match(text, match.end())
            if value:
                yield from read_password(text, value)


def _read_sql(text: bytes, match: re.Match[bytes]) -> Iterator[Span]:
    """The match is in lower case. `identified by 'name'` is also English."""
    is_statement = re.search(rb"(?i)\b(?:user|grant|role) ", before(text, match.start()))
    if is_statement or text.startswith(b"IDENTIFIED", match.start()):
        yield from read_password(text, match)


READERS = {OPTION: _read_option, SQL: _read_sql, PIPED: read_password}

"""Values whose names give them away, in the syntaxes that configuration, logs and command lines use."""

from __future__ import annotations

import re

from ssh_guard.gate.masking import names, values
from ssh_guard.gate.masking.lines import GREP_PREFIX, before, indentation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ssh_guard.gate.masking.scanner import Follower, Span

_NAME_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
_VALUE_FIELD = rb"""\\?["']?value\\?["']?[ \t]{0,4}[:=>][ \t]{0,4}"""
# The rest of a name, and what parts it from its value. Sentences that only mention a password fail here, and so never
# reach Python. The lookahead with the backreference reads the name without backtracking.
_JOINT = rb"""(?=(?P<rest>[\w.-]{0,40}))(?P=rest)(?:
    (?P<sign>(?:\\?["'])?\]?[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:))[ \t]{0,40})(?!\d{1,3}[ ,\n])
  | (?P<pair>(?:\\?["'],?|</name>)[ \t]{0,4}<?%b)
  | (?P<comma>["'],[ ]?)(?=["'])
  | (?P<tag>>)
  | (?P<end>(?:["'],?|</name>)?\r?$)
  | (?P<space>[ \t]{1,40})(?=["']|[^\s]{1,300}[ \t]?\r?$%b)
)"""


def _pattern(stem: bytes, option: bytes = b"") -> bytes:
    """`option` tells, after the space, a name that may have more words behind its value."""
    return b"(?x)" + stem + _JOINT % (_VALUE_FIELD, option and b"|" + option)


PASS = _pattern(rb"pass", rb"(?<=-password\ )|(?<=-pass\ )|(?<=-passphrase\ )|(?<=[ey]pass\ )")
PW = _pattern(rb"pw")
KEY = _pattern(rb"k(?:ey|(?<=tok)en|(?<=cook)ie|(?<=psk))", rb"(?<=-token\ )|(?<=-key\ )")
SECRET = _pattern(rb"cre(?:(?<=secre)t|d)", rb"(?<=-secret\ )")
AUTH = _pattern(rb"auth", rb"(?<=masterauth\ )")
SALT = _pattern(rb"salt")

# A value is judged by its start, so that a line full of names costs no more than its length.
_SAMPLE = 256
_QUOTED = {
    b'"': rb'(?:[^"\\\r\n\0]+|\\[^\r\n\0])*',
    b"'": rb"(?:[^'\\\r\n\0]+|\\[^\r\n\0]|'')*",
    b'\\"': rb'(?:[^"\\\r\n\0]+|\\\\\\.|\\[^"\r\n\0])*',
}
_REST_OF_LINE = rb"(?:[^\s\0]+|[ \t]{1,8}(?![\s\0#;]|//|[\w.-]{1,40}=|\\\r?$|\Z))*"
_WORD = rb"""(?:[^\s\0"'\\]+|\\[^nr"\s\0]|["'](?=\w))*"""
_QUERY_VALUE = rb"""[^\s\0"'\\&#<>]*"""
_LIST_VALUE = rb"""[^\r\n\0"';]*"""
_ELEMENT = rb"(?:<!\[CDATA\[[^\r\n]{0,200}?\]\]>|[^<\r\n\0]*)"
_STARTS_LINE = GREP_PREFIX + rb"[ \t]*(?:(?:[#;-]|//|export|declare -x|ENV|set|env)[ \t]*)*"
_SCHEME = rb"(?i)(?:basic|bearer|token|digest|negotiate|ntlm|apikey|bot|oauth|splunk|aws4-hmac-sha256) +"
_DIRECTIVES = rb"(?:set|env|\w+_(?:param|header)|SetEnv|ENV|ARG|login \S+)[ \t]+\$?$"


def _read(text: bytes, match: re.Match[bytes]) -> Iterator[Span | Follower]:
    line = before(text, match.end("rest"))
    lead = line.rstrip(_NAME_BYTES)
    name = line[len(lead) :]
    if lead.endswith(b"\\") and name.startswith(b"n"):  # A line of a file, inside a JSON string.
        lead, name = lead + b"n", name[1:]
    secrecy = names.secrecy(name)
    if secrecy == names.HARMLESS or name.endswith(b".") or (lead.endswith(b"/") and match["sign"] != b"="):
        return
    start = match.end()
    joint = match.lastgroup
    if joint == "end":
        if re.search(rb"""(?i)(?:name|key)(?:["']?: *["']?|>)$""", lead):
            yield _value_field(secrecy)
        elif name in (b"requirepass", b"masterauth") and re.fullmatch(rb'(?: *\d+\) ")?', lead):
            yield _redis_reply()
    elif joint == "sign" and re.match(rb"(?:[|>][+-]?)?\r?(?:\n|\Z)", text[start : start + 5]):
        if secrecy == names.CERTAIN and text[start : start + 1] in (b"|", b">"):
            yield block_scalar(indentation(line))
    elif _may_hold_value(joint, name, lead, match):
        span = _value(text, start, name, lead, secrecy, match[joint or 0])
        if span:
            yield span


def _may_hold_value(joint: str | None, name: bytes, lead: bytes, match: re.Match[bytes]) -> bool:
    if joint == "tag":
        return bool(re.search(rb"<(?:\w+:)?$", lead)) and b"</" in _matched(
            rb".*", match.string, match.end(), match.end() + 4096
        )
    if joint == "comma":
        return name.startswith(b"--") or bool(re.search(rb"""(?i)(?:define|set\w*)\( ?["']$""", lead))
    if joint == "space":
        is_sql = name == b"PASSWORD" and match.string.startswith(b"'", match.end())
        return is_sql or name.startswith(b"-") or bool(re.fullmatch(_STARTS_LINE, lead) or re.search(_DIRECTIVES, lead))
    return True


def _value(text: bytes, start: int, name: bytes, lead: bytes, secrecy: int, joint: bytes) -> Span | None:
    lowered = name.lower()
    # In `"NAME=a b"`, the quote before the name ends the value. In `"NAME": a`, it ended with the name.
    is_inside_string = joint.startswith((b"=", b":")) and lead.endswith((b'"', b"'"))
    joint = joint.strip(b" \t\"'\\]")
    starts_line = bool(re.fullmatch(_STARTS_LINE, lead)) and not name.startswith(b"-")
    is_header = lowered.endswith(b"authorization") or lowered in (b"cookie", b"set-cookie", b"http_cookie")
    quote = next((quote for quote in _QUOTED if text.startswith(quote, start)), b"")
    start += len(quote)
    extent = _QUOTED[quote] if quote else _extent(lead, joint, is_inside_string, starts_line or is_header)
    scheme = re.compile(_SCHEME).match(text, start) if is_header else None
    start = scheme.end() if scheme else start
    value = _matched(extent, text, start, start + _SAMPLE)
    if is_header:
        is_secret = _is_credential(value, lowered, has_scheme=bool(scheme))
    elif quote:
        is_secret = values.is_secret(value, secrecy) and not _is_message(
            value, text.startswith(quote, start + len(value))
        )
    else:
        if extent is _WORD:
            value = value.rstrip(b",;)}]") if len(value) < _SAMPLE else value
        elif not joint and value.endswith(b";"):
            value = value[:-1]
        is_secret = values.is_secret(value, secrecy) and _is_literal(value, name, joint, starts_line, text[start - 1])
    if not is_secret or (lowered in (b"key", b"keys") and values.is_identifier(value)):
        return None
    return start, start + len(value if len(value) < _SAMPLE - 8 else _matched(extent, text, start, len(text))), True


def _extent(lead: bytes, joint: bytes, is_inside_string: bool, fills_line: bool) -> bytes:
    """The pattern of an unquoted value."""
    if joint.endswith(b">") and joint != b"=>":
        return _ELEMENT
    if lead.endswith((b"?", b"&", b"&amp;")):
        return _QUERY_VALUE
    if is_inside_string:
        return _QUOTED[b'\\"' if lead.endswith(b'\\"') else lead[-1:]]
    if fills_line and joint:
        return _REST_OF_LINE
    return _LIST_VALUE if lead.endswith(b";") and joint == b"=" else _WORD


def _is_credential(value: bytes, header: bytes, *, has_scheme: bool) -> bool:
    first = value.partition(b" ")[0]
    if b"cookie" in header:
        return (b"=" in first[1:-1] and not values.is_code(first)) or values.looks_generated(first)
    is_literal = (
        not values.is_prose(value) if has_scheme else not (values.is_plain_word(first) or values.is_code(value))
    )
    return is_literal and values.is_secret(first, names.CERTAIN)


def _is_message(value: bytes, is_closed: bool) -> bool:
    """In `input("Password: ")` and its kin, the quote after the name closes a string."""
    return (
        values.is_prose(value)
        or (not is_closed and len(value) < _SAMPLE - 8 and values.is_plain_word(value))
        or value.startswith((b")", b" ", b", "))
    )


def _is_literal(value: bytes, name: bytes, joint: bytes, starts_line: bool, previous: int) -> bool:
    """Whether an unquoted value is the secret itself: no expression, and not the next word of a sentence."""
    if joint == b"=" and previous == ord("=") and name.isupper():
        return not value.startswith((b"`", b"("))
    if values.is_code(value) or values.is_prose(value) or (name.lower() == b"token" and value.isdigit()):
        return False
    if joint == b":" and previous == ord(":"):  # A field of a record, or what grep found in a file of this name.
        return name != b"passwd" and b":" not in value and not values.is_plain_word(value.split()[0])
    if joint == b":":
        is_setting = starts_line and name != b"passwd"
    elif joint:
        is_setting = not value.endswith((b",", b";")) and (starts_line or previous == ord("=") or joint != b"=")
    else:
        is_setting = name.lower() not in (b"password", b"passwd", b"token", b"secret", b"pass", b"passphrase")
    return is_setting or not values.is_plain_word(value.split()[0])


def _matched(pattern: bytes, text: bytes, start: int, end: int) -> bytes:
    match = re.compile(pattern, re.MULTILINE).match(text, start, end)
    return match[0] if match else b""


def _value_field(secrecy: int) -> Follower:
    """The line after `name: DB_PASSWORD`."""
    line = yield None
    field = re.match(GREP_PREFIX + rb"[ \t]*<?" + _VALUE_FIELD.replace(b"value", b"[vV]alue"), line)
    if not field:
        return
    value = line[field.end() :]
    if value in (b"|", b"|-", b">", b">-"):
        yield from block_scalar(indentation(line))
        return
    quoted = re.fullmatch(rb"""(["'])(.*)\1,?|()(.*)</value>""", value)
    start, end = quoted.span(quoted.lastindex or 0) if quoted else (0, len(value))
    if values.is_secret(value[start:end], secrecy):
        yield field.end() + start, field.end() + end, True


def _redis_reply() -> Follower:
    """The line after `requirepass`, in the answer to CONFIG GET."""
    line = yield None
    value = re.fullmatch(rb' *\d+\) "(.*)"|(.*)', line)
    if value and value[value.lastindex or 0]:
        start, end = value.span(value.lastindex or 0)
        yield start, end, True


def block_scalar(depth: int) -> Follower:
    """The lines under `password: |`. A key's armour stays, as it does elsewhere."""
    is_new = True
    line = yield None
    while not line or indentation(line) > depth:
        start = indentation(line)
        if not line or line.startswith(b"-----", start):
            line = yield None
        else:
            line = yield start, len(line), is_new
            is_new = False


READERS = dict.fromkeys((PASS, PW, KEY, SECRET, AUTH, SALT), _read)

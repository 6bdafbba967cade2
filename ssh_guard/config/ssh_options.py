"""`SSH_EXTRA_OPTS`: ssh's command-line syntax, read into `Name=value` options.

Nothing but such options ever reaches ssh, so a stray word cannot become the host or the command.
"""

from __future__ import annotations

_SWITCHES = {
    "-4": "AddressFamily=inet",
    "-6": "AddressFamily=inet6",
    "-C": "Compression=yes",
    "-K": "GSSAPIAuthentication=yes",
}
_PREFIXES = {"-o": "", "-B": "BindInterface=", "-c": "Ciphers=", "-I": "PKCS11Provider=", "-m": "MACs="}
_OWN_KEYS = {
    "-b": "SSH_BIND",
    "-i": "SSH_KEY_PATH",
    "-J": "SSH_PROXY_JUMP",
    "-L": "SSH_LOCAL_FORWARD",
    "-l": "SSH_USER",
    "-p": "SSH_PORT",
    "-R": "SSH_REMOTE_FORWARD",
    "HostName": "SSH_HOST",
    "LocalForward": "SSH_LOCAL_FORWARD",
    "Port": "SSH_PORT",
    "ProxyJump": "SSH_PROXY_JUMP",
    "RemoteForward": "SSH_REMOTE_FORWARD",
    "User": "SSH_USER",
}
# ssh takes the guard's own values first, and would drop these without a word.
_SET_BY_THE_GUARD = (
    "ControlMaster",
    "ControlPath",
    "ControlPersist",
    "ForwardAgent",
    "ForwardX11",
    "RemoteCommand",
    "RequestTTY",
    "StrictHostKeyChecking",
)
_SEPARATOR = "\n"


def canonical(value: str) -> str:
    # Not getopt: it imports `re`, which costs a warm call more than half an interpreter start.
    options = []
    words = _words(value)
    while words:
        word = words.pop(0)
        flag, rest = word[:2], word[2:]
        if flag in _SWITCHES:
            words[:0] = [f"-{rest}"] if rest else []
            options.append(_option(flag, ""))
        elif flag in _PREFIXES or flag in _OWN_KEYS:
            options.append(_option(flag, rest or (words.pop(0) if words else "")))
        else:
            options.append("")
    if not all(options):
        raise ValueError(f"takes ssh options written as -o Name=value, or {' '.join([*_SWITCHES, *_PREFIXES])}")
    return _SEPARATOR.join(options)


def _words(value: str) -> list[str]:
    if not any(mark in value for mark in "'\"\\"):
        return value.split()
    from shlex import split

    try:
        return split(value)
    except ValueError:
        raise ValueError("has a quote that is not closed") from None


def options_in(canonical_value: str) -> list[str]:
    return canonical_value.split(_SEPARATOR) if canonical_value else []


def _option(flag: str, argument: str) -> str:
    """Empty if the option has no name or no value."""
    if flag in _OWN_KEYS:
        raise ValueError(f"holds {flag}; use {_OWN_KEYS[flag]} for that")
    text = _SWITCHES.get(flag) or _PREFIXES[flag] + argument.strip()
    name = next(iter(text.replace("=", " ").split()), "")
    value = text.removeprefix(name).lstrip().removeprefix("=").lstrip()
    for reserved in (*_OWN_KEYS, *_SET_BY_THE_GUARD):
        if name.lower() == reserved.lower() and reserved[0] != "-":
            own_key = _OWN_KEYS.get(reserved)
            advice = f"use {own_key} for that" if own_key else "remove it, as the guard sets that itself"
            raise ValueError(f"holds {reserved}; {advice}")
    return f"{name}={value}" if name.isalnum() and text.startswith(name) and value else ""

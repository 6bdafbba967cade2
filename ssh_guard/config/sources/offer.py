"""What a source of hosts has to offer, in the keys of a host file."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from ssh_guard.config import host_text, ssh_options, values
from ssh_guard.config.errors import ConfigError

_KEY_OF_OPTION = {
    "bindaddress": "SSH_BIND",
    "hostname": "SSH_HOST",
    "identityfile": "SSH_KEY_PATH",
    "port": "SSH_PORT",
    "proxyjump": "SSH_PROXY_JUMP",
    "user": "SSH_USER",
}
# These would switch the check of the host key off, or open ports, without a person having chosen it here.
_NEVER_COPIED = ("dynamicforward", "globalknownhostsfile", "knownhostscommand", "localcommand", "userknownhostsfile")


@dataclass(frozen=True)
class Candidate:
    """`address` is for a person to recognise it by, and `notes` say what was left behind."""

    name: str
    values: dict[str, str]
    address: str
    notes: list[str] = field(default_factory=list)


@dataclass
class Offer:
    """`skipped` pairs a thing in the source with the reason why it is not offered."""

    candidates: dict[str, Candidate] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def add(self, candidate: Candidate) -> None:
        try:
            if not values.is_host_name(candidate.name):
                raise ConfigError(f"a host's name {values.HOST_NAME_RULE}")
            for key, value in candidate.values.items():
                host_text.check(key, value)
        except ConfigError as error:
            self.skipped.append((candidate.name, error.reason))
        else:
            self.candidates[candidate.name] = candidate


def from_options(options: Iterable[tuple[str, str]]) -> tuple[dict[str, str], list[str]]:
    """ssh's options as a host file's values, and notes on the rest. As in ssh, an option's first value wins."""
    first: dict[str, tuple[str, str]] = {}
    for name, value in options:
        first.setdefault(name.lower(), (name, value))
    found = {}
    extra: list[str] = []
    left_out = []
    for folded, (name, value) in first.items():
        if folded in _KEY_OF_OPTION:
            found[_KEY_OF_OPTION[folded]] = value.strip('"')
        elif folded in _NEVER_COPIED or not _is_extra_option(f"{name}={value}"):
            left_out.append(name)
        else:
            extra += ["-o", f"{name}={value}"]
    if extra:
        found["SSH_EXTRA_OPTS"] = shlex.join(extra)
    return found, [f"left out {', '.join(left_out)}"] if left_out else []


def key_path_from_here(path: str) -> str:
    """In a host file a relative path starts elsewhere than in the working directory."""
    return path if not path or path.startswith("~") else os.path.abspath(path)


def _is_extra_option(option: str) -> bool:
    try:
        ssh_options.canonical(shlex.join(["-o", option]))
    except ValueError:
        return False
    return True

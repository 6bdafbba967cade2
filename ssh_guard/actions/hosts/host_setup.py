"""Add a host or change one, for a person. It is saved once it is seen to work, and wholly or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ssh_guard import atomic
from ssh_guard.actions.hosts.enrolment import pin_keys
from ssh_guard.actions.hosts.host_directory import jumping_through
from ssh_guard.config import host_text, trust, values
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.host_file import KEYS, settings_in
from ssh_guard.config.hosts import PROJECT, Host, Hosts
from ssh_guard.gate import handling, masking, secrets
from ssh_guard.gate.endpoints import endpoint_of, places
from ssh_guard.gate.limits import limits_of
from ssh_guard.gate.request import Request
from ssh_guard.gate.result import Result
from ssh_guard.transport import key_pair, master
from ssh_guard.transport.errors import TransportError
from ssh_guard.transport.host_keys import HostKey

ADDRESS_KEYS = ("SSH_USER", "SSH_HOST", "SSH_PORT")
_CONNECTION_KEYS = ("SSH_HOST", "SSH_PORT", "SSH_USER", "SSH_KEY_PATH", "SSH_PROXY_JUMP", "SSH_BIND", "SSH_EXTRA_OPTS")


@dataclass(frozen=True)
class Setup:
    """`values` maps keys of a host file, and `secrets` kinds of secret, to what was typed. Empty text removes one.

    `layer` is by default the project's, where there is one. `generate_key` makes the key that SSH_KEY_PATH names,
    and `private_key` is the text of one to be saved there.
    """

    values: Mapping[str, str]
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    layer: str | None = None
    generate_key: bool = False
    private_key: str | None = field(default=None, repr=False)
    connect: bool = True
    fingerprint: str | None = None


@dataclass(frozen=True)
class Dialogue:
    """The questions that a door puts to its person. The defaults suit a door that cannot ask."""

    accept_key: Callable[[str, HostKey], bool] = lambda _name, _key: False
    # Given a new key's line for authorized_keys, and why it was last turned down: whether to sign in with it now.
    key_is_installed: Callable[[str, str], bool] = lambda _line, _failure: False
    ask_secret: Callable[[str], str] | None = None
    # Called before a secret is stored.
    choose_backend: Callable[[], object] = lambda: None


@dataclass
class Saved:
    host: Host
    keys: list[tuple[str, HostKey]] = field(default_factory=list)
    authorized_key: str | None = None
    signed_in: bool = False


class _SetupRequest(Request):
    __slots__ = ("setup",)
    host: str

    def __init__(self, host: str, project: str | None, setup: Setup) -> None:
        super().__init__(host, None, project)
        self.setup = setup


class AddRequest(_SetupRequest):
    __slots__ = ()


class EditRequest(_SetupRequest):
    __slots__ = ()


@dataclass
class _Draft:
    """`host` is what `text` describes. `before` is None for a new file, and for one that was broken."""

    host: Host
    text: str
    old_text: str | None = None
    before: Host | None = None


def add_host(request: AddRequest, dialogue: Dialogue) -> tuple[Result, Saved | None]:
    """The file is trusted, since a person has just typed all of it."""
    return _handle(request, dialogue, "host add", _draft_new)


def edit_host(request: EditRequest, dialogue: Dialogue) -> tuple[Result, Saved | None]:
    """A file stays trusted if it was. It connects only if the way to sign in has changed."""
    return _handle(request, dialogue, "host edit", _draft_changed)


def check_new_name(hosts: Hosts, name: str, layer: str | None) -> str:
    """The layer that a new host of this name goes to."""
    layer = hosts.checked_layer(layer)
    if not values.is_host_name(name):
        raise ConfigError(f"a host's name {values.HOST_NAME_RULE}")
    if owner := hosts.owner(name, layer):
        reason = f"there is already a host {name}, in {hosts.path(owner, layer)}"
        hint = (
            f"`ssh-guard host edit {owner}` changes it, and `host trust` stores its passwords. Or choose another name."
        )
        raise ConfigError(reason, hint)
    return layer


def written_by_hand(hosts: Hosts, name: str, setup: Setup) -> Host | None:
    """The host of this name, if its file holds a password and all that `setup` asks. Adding it means trusting it."""
    layer = hosts.checked_layer(setup.layer)
    if setup.secrets or setup.generate_key or not setup.connect or not hosts.owner(name, layer):
        return None
    host = hosts.candidate(name)
    is_as_asked = host.layer == layer and setup.values.items() <= host.declared.items()
    return host if is_as_asked and "file" in secrets.where(host).values() else None


def split_address(text: str) -> dict[str, str]:
    """`[user@]host[:port]`, with only the parts that it has."""
    try:
        parts = values.split_jump(text.strip())
    except ValueError:
        return {"SSH_HOST": text}  # An IPv6 address without brackets, or something for SSH_HOST's own error.
    return {key: str(part) for key, part in zip(ADDRESS_KEYS, parts, strict=True) if part}


def new_key_path(name: str) -> str:
    return f"~/.ssh/ssh-guard-{name}"


def write_host_file(path: str, text: str) -> None:
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o600
        atomic.write_file(path, text.encode(), mode)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def _handle(
    request: _SetupRequest, dialogue: Dialogue, what: str, make_draft: Callable[[_SetupRequest, Hosts], _Draft]
) -> tuple[Result, Saved | None]:
    saved: list[Saved] = []

    def action(result: Result) -> None:
        handling.require_person(what)
        setup = request.setup
        if any(value and KEYS[key].secret for key, value in setup.values.items() if key in KEYS):
            raise ConfigError("a password is not written into a host file; give it as a secret")
        for value in filter(None, setup.secrets.values()):
            masking.remember(value)
        draft = make_draft(request, Hosts(request.project))
        if any(setup.secrets.values()) and not draft.host.trusted:
            raise ConfigError(draft.host.untrusted_notice("it gets no stored secret"))
        result.details["keys"] = sorted(setup.values)
        handling.record_start(result)
        with ExitStack() as undo:
            outcome = _try_out(draft, setup, dialogue, undo)
            _save(draft, setup, dialogue, undo)
            undo.pop_all()
        saved.append(outcome)
        result.executed = True
        # The host is saved, and its first call will report a broken policy.
        with suppress(ConfigError, TransportError):
            result.notices += _consequences(draft, setup, request.project)

    return handling.handle(request, action), next(iter(saved), None)


def _draft_new(request: _SetupRequest, hosts: Hosts) -> _Draft:
    layer = check_new_name(hosts, request.host, request.setup.layer)
    text = host_text.with_changes(hosts.path(request.host, layer), "", request.setup.values)
    return _Draft(_described(hosts, request.host, layer, text, trusted=True), text)


def _draft_changed(request: _SetupRequest, hosts: Hosts) -> _Draft:
    name, layer = hosts.locate(request.host, request.setup.layer)
    path = hosts.path(name, layer)
    old_text = host_text.text_of(path)
    try:
        before = hosts.draft(name, layer, settings_in(path, host_text.entries_in(path, old_text)))
    except ConfigError:
        before = None  # This edit may be what mends it.
    superseded = {key: "" for kind, key in secrets.FILE_KEYS.items() if kind in request.setup.secrets}
    text = host_text.with_changes(path, old_text, {**request.setup.values, **superseded})
    # Changing one line must not accept the others, which someone else may have written.
    trusted = before.trusted if before else layer != PROJECT
    return _Draft(_described(hosts, name, layer, text, trusted=trusted), text, old_text, before)


def _described(hosts: Hosts, name: str, layer: str, text: str, *, trusted: bool) -> Host:
    path = hosts.path(name, layer)
    # Afresh, since a jump host that is already loaded would hide a circle.
    host = Hosts(hosts.project).draft(name, layer, settings_in(path, host_text.entries_in(path, text)))
    if any(jump.name == name and not jump.path for jump in host.jumps):
        raise ConfigError(f"{name} would be reached through itself", "Give it another name than its jump host's.")
    for alias in values.items(host.declared.get("SSH_ALIASES", "")):
        if (owner := hosts.owner(alias, layer)) not in (None, name):
            raise ConfigError(f"the alias {alias} already stands for the host {owner}")
    if trusted:
        host.trusted, host.settings, host.notices = True, host.declared, []
    return host


def _try_out(draft: _Draft, setup: Setup, dialogue: Dialogue, undo: ExitStack) -> Saved:
    host, before = draft.host, draft.before
    saved = Saved(host)
    is_new_way = before is None or any(before.declared.get(key) != host.declared.get(key) for key in _CONNECTION_KEYS)
    is_new_secret = any(value for kind, value in setup.secrets.items() if kind != secrets.SUDO)
    connect = setup.connect and (is_new_way or is_new_secret or setup.generate_key or setup.fingerprint is not None)
    if setup.private_key is not None:
        if host.key_path is None:
            raise ConfigError("a key cannot be saved without SSH_KEY_PATH")
        key_pair.save(host.key_path, setup.private_key)
        undo.callback(os.unlink, host.key_path)
    if connect:
        saved.keys = pin_keys(host, setup.fingerprint, dialogue.accept_key, dialogue.ask_secret, undo)
    if setup.generate_key:
        if host.key_path is None:
            raise ConfigError("a key cannot be made without SSH_KEY_PATH")
        saved.authorized_key = key_pair.generate(host.key_path, f"ssh-guard:{host.name}")
        undo.callback(key_pair.discard, host.key_path)
    failure = ""
    while connect and not saved.signed_in:
        if saved.authorized_key and not dialogue.key_is_installed(saved.authorized_key, failure):
            break
        try:
            _sign_in(host, setup.secrets, dialogue)
            saved.signed_in = True
        except TransportError as error:
            if error.kind != "auth" or not saved.authorized_key:
                raise
            failure = error.reason
    return saved


def _sign_in(host: Host, typed: Mapping[str, str], dialogue: Dialogue) -> None:
    endpoint = endpoint_of(host, dialogue.ask_secret, own=bool(host.key_path or typed.get(secrets.PASSWORD)))
    if (password := typed.get(secrets.PASSWORD)) is not None:
        endpoint.password = (lambda: password) if password else None
    if (passphrase := typed.get(secrets.PASSPHRASE)) is not None:
        endpoint.passphrase = (lambda: passphrase) if passphrase else None
    with master.private_connection(endpoint, places(), dialogue.ask_secret):
        pass


def _save(draft: _Draft, setup: Setup, dialogue: Dialogue, undo: ExitStack) -> None:
    """The secrets come last: one that is replaced cannot be put back."""
    host = draft.host
    if any(setup.secrets.values()):
        dialogue.choose_backend()
    if (host_text.text_of(host.path) if os.path.exists(host.path) else None) != draft.old_text:
        raise ConfigError(f"{host.path} was changed meanwhile", "Try again.")
    write_host_file(host.path, draft.text)
    if draft.old_text is None:
        undo.callback(Path(host.path).unlink, missing_ok=True)
    else:
        undo.callback(write_host_file, host.path, draft.old_text)
    if host.layer == PROJECT and host.trusted:
        old_terms = trust.accepted_terms(host.path)
        trust.accept(host.path, host.terms)
        undo.callback(lambda: trust.accept(host.path, old_terms) if old_terms else trust.withdraw(host.path))
    present = secrets.where(host)
    for kind, value in setup.secrets.items():
        if value:
            secrets.store(host, kind, value, dialogue.ask_secret)
            if kind not in present:
                undo.callback(secrets.delete, host, kind)
    for kind in present:
        if setup.secrets.get(kind) == "":
            secrets.delete(host, kind)


def _consequences(draft: _Draft, setup: Setup, project: str | None) -> list[str]:
    host, before = draft.host, draft.before
    notices = [notice for hop in host.hops for notice in hop.notices]
    if host.replaces and before is None and host.trusted:
        notices.append(f"In this project it replaces your own host, {host.replaces}.")
    for kind in (
        sorted(secrets.where(before).keys() - secrets.where(host).keys() - setup.secrets.keys()) if before else ()
    ):
        remedy = f"`ssh-guard secret set {host.name} {kind}` stores one for the new address"
        notices.append(f"The {secrets.name_of(kind)} was for the old address; {remedy}.")
    if before and (before.address, before.via) != (host.address, host.via):
        for name in jumping_through(Hosts(project), host.path):
            notices.append(f"{name} is reached through {host.name}, so it needs `host trust` and its secrets again.")
    limits = limits_of(host, project)
    if limits.access_source:
        notices.append(f"Policy keeps {host.name} at {limits.access}: {limits.access_source}.")
    return [*notices, *filter(None, [limits.barred])]

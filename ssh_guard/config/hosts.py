"""From a name to a host, through two layers: the user's own files and the project's.

A project's file can only grant reading. Until a person has trusted it as it now stands, the keys that grant more
are left out, and it does not replace a host of the user's.
"""

from __future__ import annotations

import os

from ssh_guard.config import paths, trust, values
from ssh_guard.config.errors import ConfigError, nearest
from ssh_guard.config.host_file import KEYS, read_settings

USER = "user"
PROJECT = "project"
JUMP_LIMIT = 8
_NAMES_LISTED = 50


class Host:
    """`declared` is what the file says, and `settings` the part of it that counts."""

    __slots__ = ("declared", "jumps", "layer", "name", "notices", "path", "settings", "trusted")

    def __init__(self, name: str, path: str, layer: str, declared: dict[str, str], jumps: list[Host]) -> None:
        self.name = name
        self.path = path
        self.layer = layer
        self.declared = declared
        # The whole way there, the nearest hop first.
        self.jumps = jumps
        self.trusted = layer == USER or (bool(path) and trust.is_trusted(path, self.terms))
        self.settings = {key: value for key, value in declared.items() if self.trusted or not KEYS[key].grants}
        self.notices: list[str] = []
        if self.withheld:
            self.notices.append(
                f"{path} is not trusted as it stands, so these do not count: {', '.join(self.withheld)}"
            )

    @property
    def withheld(self) -> list[str]:
        return [key for key in self.declared if key not in self.settings]

    @property
    def access(self) -> str:
        return self.settings.get("SSH_ACCESS", values.READ_ONLY)

    @property
    def allows_sudo(self) -> bool:
        return self.settings.get("SSH_SUDO") == "yes"

    @property
    def address(self) -> str:
        """`[user@]host[:port]`, with only the parts that the file sets."""
        place, account, port = self.declared["SSH_HOST"], self.declared.get("SSH_USER"), self.declared.get("SSH_PORT")
        place = f"[{place}]" if ":" in place else place
        return (f"{account}@" if account else "") + place + (f":{port}" if port else "")

    @property
    def terms(self) -> dict[str, str]:
        """What trust covers. The route is a part of the address: behind another jump host, it is another machine."""
        terms = {key: value for key, value in self.declared.items() if not KEYS[key].secret}
        terms.pop("SSH_DESCRIPTION", None)
        if self.jumps:
            terms["route"] = ", ".join(jump.address for jump in self.jumps)
        return terms


class Hosts:
    """The hosts that one project sees. It remembers what it has read, so make a new one for each request."""

    __slots__ = ("_directories", "_loaded", "_loading", "project")

    def __init__(self, project: str | None) -> None:
        self.project = project
        self._directories = {USER: paths.user_hosts_directory()}
        if project is not None:
            self._directories[PROJECT] = paths.project_hosts_directory(project)
        self._loaded: dict[str, Host] = {}
        self._loading: list[str] = []

    def names(self) -> list[str]:
        return sorted({name for layer in self._directories for name in self._names_in(layer)})

    def resolve(self, name: str) -> Host:
        """The host that a call with this name or alias goes to."""
        host = self._find(name)
        if host is None:
            raise self._unknown_host(name)
        return host

    def candidate(self, name: str) -> Host:
        """The host that this name would stand for, were the project's file trusted."""
        return self._named(name, PROJECT) or self.resolve(name)

    def own(self, name: str) -> Host | None:
        return self._named(name, USER) or self._aliased(name, USER)

    def _find(self, name: str) -> Host | None:
        offered = self._named(name, PROJECT)
        if offered and offered.trusted:
            return offered
        own = self.own(name)
        if own and offered:
            notice = f"{offered.path} is not trusted as it stands, so {name} is the user's own host, from {own.path}"
            own.notices = [notice]
        return own or offered or self._aliased(name, PROJECT)

    def _path(self, name: str, layer: str) -> str:
        return os.path.join(self._directories[layer], f"{name}.env")

    def _names_in(self, layer: str) -> list[str]:
        try:
            file_names = sorted(os.listdir(self._directories[layer]))
        except (KeyError, OSError):
            return []
        return [name[:-4] for name in file_names if name.endswith(".env") and values.is_host_name(name[:-4])]

    def _named(self, name: str, layer: str) -> Host | None:
        if layer in self._directories and values.is_host_name(name) and os.path.isfile(self._path(name, layer)):
            return self._load(name, layer)
        return None

    def _aliased(self, alias: str, layer: str) -> Host | None:
        owners = [name for name in self._names_in(layer) if alias in self._aliases_of(name, layer)]
        if len(owners) > 1:
            raise ConfigError(f"{alias} is an alias of several hosts: {', '.join(owners)}", "Use a host's own name.")
        return self._load(owners[0], layer) if owners else None

    def _aliases_of(self, name: str, layer: str) -> list[str]:
        path = self._path(name, layer)
        try:
            return values.items(read_settings(path).get("SSH_ALIASES", "")) if os.path.isfile(path) else []
        except ConfigError:
            return []  # One broken file must not take the other hosts with it.

    def _load(self, name: str, layer: str) -> Host:
        path = self._path(name, layer)
        if path not in self._loaded:
            if path in self._loading or len(self._loading) > JUMP_LIMIT:
                raise ConfigError(f"SSH_PROXY_JUMP in {self._loading[0]} leads in a circle, or through too many hosts")
            self._loading.append(path)
            try:
                declared = read_settings(path)
                self._loaded[path] = Host(name, path, layer, declared, self._jumps(declared, layer))
            finally:
                self._loading.pop()
        return self._loaded[path]

    def _jumps(self, declared: dict[str, str], layer: str) -> list[Host]:
        # The way to a user's own host never depends on the project.
        find = self.own if layer == USER else self._find
        hops = [find(hop) or _plain_hop(hop, layer) for hop in values.items(declared.get("SSH_PROXY_JUMP", ""))]
        # As in OpenSSH, a later hop is reached through the one before it, whatever its own file says.
        jumps = [*hops[0].jumps, *hops] if hops else []
        if len(jumps) > JUMP_LIMIT:
            raise ConfigError(f"SSH_PROXY_JUMP in {self._loading[-1]} leads through more than {JUMP_LIMIT} hosts")
        return jumps

    def _unknown_host(self, name: str) -> ConfigError:
        names = self.names()
        reason = f"there is no host {name!r}"
        if not names:
            directory = self._directories.get(PROJECT, self._directories[USER])
            return ConfigError(reason, f"No host is set up yet. A person adds one as NAME.env in {directory}.")
        match = nearest(name, names)
        more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
        listing = f"The hosts are: {', '.join(names[:_NAMES_LISTED])}{more}."
        return ConfigError(reason, f"Did you mean {match}? {listing}" if match else listing)


def _plain_hop(hop: str, layer: str) -> Host:
    """A jump host in OpenSSH's syntax. It has no file, and signs in as the user's SSH config says."""
    try:
        account, place, port = values.split_jump(hop)
    except ValueError:
        raise ConfigError("SSH_PROXY_JUMP names a host that has no file and is no address") from None
    declared = {"SSH_HOST": place, "SSH_USER": account or "", "SSH_PORT": str(port or "")}
    return Host(hop, "", layer, {key: value for key, value in declared.items() if value}, [])

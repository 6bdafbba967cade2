"""The lists in names.toml, and what counts as the name of a secret."""

from __future__ import annotations

import os

from ssh_guard import compiled
from ssh_guard.readonly import wildcard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATH = os.path.join(os.path.dirname(__file__), "names.toml")
_tables: dict[str, Any] = {}

_SECRET_PARTS = ("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "CREDENTIAL", "APIKEY", "PRIVATEKEY")
_SECRET_ENDINGS = ("PASS", "PWD", "PW", "KEY", "AUTH", "DSN", "PAT", "SALT", "COOKIE")
_HARMLESS_ENDINGS = ("FILE", "PATH", "DIR", "NAME", "TTL", "LENGTH", "COUNT", "ENABLED", "SOCK")
_URLS_WITH_PASSWORDS = ("DATABASE_URL", "DB_URL", "REDIS_URL", "AMQP_URL", "BROKER_URL", "MONGO_URL", "MONGODB_URI")


def table(name: str) -> Any:
    if not _tables:
        _tables.update(compiled.load_toml("names", _PATH))
    return _tables[name]


def is_listed(variable: str, list_name: str) -> bool:
    return any(wildcard.matches(pattern, variable) for pattern in table("variables")[list_name].split())


def is_secret_name(name: str) -> bool:
    """Whether a variable is named like a password, a token or a key."""
    upper = name.upper()
    ending = upper.rpartition("_")[2]
    # A script's own `$key` or `$pat` is no secret: the environment's names are upper-case.
    if upper == "PWD" or name in ("key", "pat", "pass", "pwd", "auth") or ending in _HARMLESS_ENDINGS:
        return False
    return ending in _SECRET_ENDINGS or upper.endswith(_URLS_WITH_PASSWORDS) or any(p in upper for p in _SECRET_PARTS)

"""What differs between the databases: the client, its output, the catalog, and how a value is spelled."""

from __future__ import annotations

from importlib import import_module

from ssh_guard.actions.sql.engines.base import Engine


def engine_named(name: str) -> Engine:
    """A new one for each call, since it holds that call's random marks."""
    engine: Engine = getattr(import_module(f"{__name__}.{name}"), name.capitalize())()
    return engine

"""Importing a library without the slow parts of it that we never call."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


@contextmanager
def without_init(package: str) -> Iterator[None]:
    """Its modules load without its `__init__`. They are a private copy: a later import gets the whole package."""
    found = find_spec(package)
    with _standing_in(package, __path__=found and found.submodule_search_locations):
        yield


def import_without_plugins(library: str) -> None:
    """It sees no entry points, and so does not load importlib.metadata and the email package behind that."""
    # A version that needs more of importlib.metadata is left to the caller's ordinary import.
    with suppress(ImportError), _standing_in("importlib.metadata", entry_points=lambda **_: ()):
        import_module(library)


@contextmanager
def _standing_in(name: str, **attributes: object) -> Iterator[None]:
    # Another thread might be handed the stand-in.
    if name in sys.modules or threading.active_count() > 1:
        yield
        return
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(attributes)
    try:
        yield
    finally:
        for loaded in [loaded for loaded in sys.modules if f"{loaded}.".startswith(f"{name}.")]:
            del sys.modules[loaded]

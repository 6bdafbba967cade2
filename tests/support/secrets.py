"""A person who stores secrets, and a search for where one may have got to."""

import os
import tempfile
from pathlib import Path


def person(guard, *arguments, status=0):
    terminal = guard.at_terminal(*arguments)
    assert terminal.status() == status, terminal.screen
    return terminal.screen


def trust(guard, name="web"):
    return person(guard, "host", "trust", name, "--yes")


def piped(guard, data, *arguments):
    """At a terminal, with `data` on stdin. Returns the status and the screen."""
    with tempfile.NamedTemporaryFile() as source:
        Path(source.name).write_bytes(data)
        terminal = guard.at_terminal(*arguments, launcher=["/bin/sh", "-c", 'exec "$@" <"$0"', source.name])
        return terminal.status(), terminal.screen


def set_secret(guard, kind, value, name="web"):
    status, screen = piped(guard, f"{value}\n".encode(), "secret", "set", name, kind)
    assert status == 0, screen
    return screen


def leaks(text, home, *outputs):
    """The outputs, and the files of the scratch home and its runtime directory, that hold `text`."""
    files = [path for path in Path(home).parent.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
    return files + [output for output in outputs if text.encode() in os.fsencode(output)]

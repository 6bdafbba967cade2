"""A person's shell. It has a connection of its own, since a forward outlives the session that asked for it."""

import os
import shlex
import subprocess
from collections.abc import Sequence

from ssh_guard.transport import master
from ssh_guard.transport.askpass import Ask
from ssh_guard.transport.control import client_command, make_private
from ssh_guard.transport.deadline import Deadline
from ssh_guard.transport.endpoint import Endpoint, Places
from ssh_guard.transport.errors import TransportError, last_words
from ssh_guard.transport.process import complete
from ssh_guard.transport.route import resolve

# Ends the connection if we are killed before we can.
_IDLE_SECONDS = 10


def shell(
    endpoint: Endpoint,
    places: Places,
    *,
    directory: str | None = None,
    sudo: bool = False,
    local_forwards: Sequence[str] = (),
    remote_forwards: Sequence[str] = (),
    ask: Ask | None = None,
) -> int:
    """Hand this process's terminal to a login shell on the server, and return the shell's exit status."""
    deadline = Deadline(master.PERSON_SECONDS)
    make_private(places.control_directory)
    socket_path = os.path.join(places.control_directory, os.urandom(8).hex())
    master.sign_in(resolve(endpoint, places, deadline), places, socket_path, deadline, ask, _IDLE_SECONDS)
    try:
        for flag, forwards in (("-L", local_forwards), ("-R", remote_forwards)):
            for forward in forwards:
                command = client_command(socket_path, "-O", "forward", flag, forward)
                status, output = complete(command, deadline, f"opening the forward {forward}")
                if status != 0:
                    reason = f"cannot open the forward {forward}: {last_words(output)}"
                    raise TransportError("connect", reason, "Its port may be in use, or the server may forbid it.")
        command = client_command(socket_path, "-t", "-o", "LogLevel=ERROR", "-o", "SendEnv=LANG LC_*")
        status = subprocess.call([*command, *_remote_command(directory, sudo)])
        return status if status >= 0 else 128 - status
    finally:
        master.end(socket_path)


def _remote_command(directory: str | None, sudo: bool) -> list[str]:
    if not directory:
        return ["exec sudo -i"] if sudo else []
    if directory == "~" or directory.startswith("~/"):
        target = '"$HOME"' + shlex.quote(directory[1:])
    else:
        target = shlex.quote(directory)
    script = f"cd -- {target}; exec " + ("sudo -H -s" if sudo else '"$SHELL" -l')
    # Login shells disagree about quoting, but all pass octal escapes on.
    escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(script))
    return [f"""exec /bin/sh -c 'eval "$(printf "{escaped}")"'"""]

"""The person's own terminal: raw while it is shared, and put back however that ends."""

import os
import select
import subprocess
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Undoes what a program that was cut off may have left: the alternate screen, keyboard protocols, the mouse, focus
# reports, bracketed paste, the keypad, a hidden cursor, a scrolling region, line drawing and colours.
_RESET = (
    "\x18\x1b[?1047l\x1b7\x1b[<9u\x1b[>4m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l"
    "\x1b[?1l\x1b>\x1b[?25h\x1b[r\x1b8\x1b[?7h\x1b(B\x1b[m"
)
# This also brings the cursor back, so it would misplace it where the alternate screen is not in use.
_LEAVE_ALTERNATE = "\x18\x1b[?1049l"
# It outlives even a SIGKILL. If the shell has set modes of its own by then, they stay.
_WATCHER = 'trap "" HUP INT TERM; read -r _; printf %s "$3"; [ "$(stty -g <&2)" != "$2" ] || stty "$1" <&2'


@contextmanager
def raw(is_alternate: Callable[[], bool]) -> Iterator[None]:
    modes, saved = termios.tcgetattr(0), _modes()
    tty.setraw(0, termios.TCSADRAIN)
    try:
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "ssh-guard", saved, _modes(), _RESET],
            stdin=subprocess.PIPE,
            stderr=0,
            start_new_session=True,
        )
        try:
            yield
        finally:
            watcher.kill()
            watcher.communicate()
            with suppress(OSError):
                write((_LEAVE_ALTERNATE * is_alternate() + _RESET).encode())
    finally:
        with suppress(termios.error):  # The terminal may be gone.
            termios.tcsetattr(0, termios.TCSADRAIN, modes)


def size() -> tuple[int, int]:
    """Lines and columns."""
    lines, columns = termios.tcgetwinsize(0)
    return lines or 24, columns or 80


def write(data: bytes) -> None:
    while data:
        try:
            data = data[os.write(1, data) :]
        except BlockingIOError:
            select.select((), (1,), ())


def _modes() -> str:
    return subprocess.run(["stty", "-g"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

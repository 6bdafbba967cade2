"""Moves keys to the shell and its output to the person. Every key and byte passes here, so it does little else."""

import os
import select
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from ssh_guard.terminal import tty
from ssh_guard.terminal.screen import Screen

_READ_BYTES = 1 << 16
_LULL_SECONDS = 0.05
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class _Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class Relay:
    """Starts `command` on a terminal of its own. With `piped` its output comes through a pipe, which is faster.

    `lock` is held while keys are handled. `traffic` changes whenever anything passes in either direction.
    """

    def __init__(self, command: list[str], environment: dict[str, str], *, piped: bool) -> None:
        self.screen = Screen(*tty.size())
        self.lock = threading.RLock()
        self.traffic = 0
        self._showing = threading.Lock()
        self._unsent = b""
        self._cleanup = ExitStack()
        self._terminal, its_terminal = os.openpty()
        self._wakeups, self._waker = os.pipe()
        output, its_output = os.pipe()
        self._sources = [self._terminal, output]
        for descriptor in self._terminal, output, self._wakeups, self._waker:
            os.set_blocking(descriptor, False)
            self._cleanup.callback(os.close, descriptor)
        termios.tcsetattr(its_terminal, termios.TCSANOW, termios.tcgetattr(0))
        termios.tcsetwinsize(its_terminal, tty.size())

        def take_terminal() -> None:
            os.login_tty(its_terminal)
            if piped:
                os.dup2(its_output, 1)

        try:
            self._process = subprocess.Popen(command, env=os.environ | environment, preexec_fn=take_terminal)
        finally:
            os.close(its_terminal)
            os.close(its_output)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self.lock:
            self._sources = []
            self._cleanup.close()  # The shell is hung up on.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)

    def send(self, keys: bytes) -> None:
        with self.lock:
            if self._terminal in self._sources:
                self._unsent += keys
                self.traffic += 1
                self._flush()
                if self._unsent:
                    with suppress(BlockingIOError):
                        os.write(self._waker, b"\0")

    def show(self, data: bytes, *, record: bool = True) -> None:
        with self._showing:
            tty.write(data)
            if record:
                self.screen.write(data)

    def await_lull(self, at_most: float) -> None:
        end, seen = time.monotonic() + at_most, None
        while self.screen.is_behind and seen != self.traffic and time.monotonic() < end:
            seen = self.traffic
            time.sleep(_LULL_SECONDS)

    def run(self, on_keys: Callable[[bytes], object], on_lull: Callable[[], object]) -> int:
        """The exit status. `on_keys` gets what the person types, and `on_lull` is called when output has paused."""
        try:
            with self._signals():
                self._resize()
                if self._process.poll() is None:
                    self._move(on_keys, on_lull)
                # Bounded, since a job that was left in the background may go on writing.
                for _ in range(64):
                    if not any([self._read(source) for source in list(self._sources)]):  # noqa: C419
                        break
        except _Stopped as stop:
            return 128 + stop.number
        except OSError:  # The person's terminal is gone.
            return 128 + signal.SIGHUP
        status = self._process.wait()
        return status if status >= 0 else 128 - status

    def _move(self, on_keys: Callable[[bytes], object], on_lull: Callable[[], object]) -> None:
        patience: float | None = None
        while True:
            # A long paste waits in the person's terminal, not here.
            keyboard, stuck = ([], [self._terminal]) if self._unsent else ([0], [])
            readable, writable, _ = select.select([*keyboard, *self._sources, self._wakeups], stuck, [], patience)
            if not (readable or writable):
                if patience:
                    on_lull()
                patience = 0 if self.screen.is_behind and self.screen.catch_up_a_little() else None
                continue
            patience = _LULL_SECONDS
            if writable:
                with self.lock:
                    self._flush()
            for source in readable:
                if source == 0:
                    if not (keys := os.read(0, _READ_BYTES)):
                        raise _Stopped(signal.SIGHUP)
                    with self.lock:
                        on_keys(keys)
                elif source != self._wakeups:
                    self._read(source)
                else:
                    if signal.SIGWINCH in os.read(source, _READ_BYTES):
                        self._resize()
                    if self._process.poll() is not None:
                        return

    def _read(self, source: int) -> bool:
        try:
            data = os.read(source, _READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:  # Linux reports the end of a terminal as an error.
            data = b""
        if data:
            self.traffic += 1
            self.show(data)
        else:
            self._sources.remove(source)
        return bool(data)

    def _flush(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._terminal, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = b""

    def _resize(self) -> None:
        self.screen.resize(*tty.size())
        termios.tcsetwinsize(self._terminal, tty.size())

    @contextmanager
    def _signals(self) -> Iterator[None]:
        def stop(number: int, _: object) -> None:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            raise _Stopped(number)

        earlier = {number: signal.signal(number, stop) for number in _ENDING_SIGNALS}
        earlier |= {number: signal.signal(number, lambda *_: None) for number in (signal.SIGCHLD, signal.SIGWINCH)}
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
            # A closing window sends it more than once, and the socket and the connection have yet to be closed.
            for number, handler in (earlier | {signal.SIGHUP: signal.SIG_IGN}).items():
                signal.signal(number, handler)

"""Files through the shell: for sudo, and for a server without SFTP."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TYPE_CHECKING

from ssh_guard.actions.files.entry import Entry, join
from ssh_guard.actions.files.request import FileError
from ssh_guard.actions.files.shell_reads import Answer, ShellReads
from ssh_guard.shell.quoting import quote

if TYPE_CHECKING:
    from ssh_guard.actions.files.entry import Produce, Sink

_LARGEST_LISTING = 1 << 25


class ShellFiles(ShellReads):
    def inspect(self, path: str) -> Entry:
        answer, entries = self.find(path, "-maxdepth 0", _LARGEST_LISTING)
        if entries and entries[0].kind == "link" and answer.real != entries[0].path:
            return self.inspect(answer.real)  # Only GNU's find describes what a link points at.
        if entries:
            entries[0].path = answer.real
            return entries[0]
        parent, name = posixpath.split(path.rstrip("/"))
        if b"No such file" not in answer.complaint + answer.output or name in ("", ".", ".."):
            raise answer.error()
        return Entry(answer.real or join(self.inspect(parent).path, name))

    def walk(self, directory: str, depth: int | None = None) -> Iterator[Entry]:
        tests = "-mindepth 1" + (f" -maxdepth {depth}" if depth else "")
        answer, entries = self.find(directory, tests, _LARGEST_LISTING)
        if answer.is_cut:
            raise FileError(f"`{directory}` holds too many files for one call", "Take its directories one by one.")
        if answer.status:
            raise answer.error()
        return iter(entries)

    def download(self, file: Entry, sink: Sink) -> None:
        command = f"{self.sudo}cat {quote(file.path)}"
        on_terminal = self.link.needs_terminal(self.link.plan(command))
        size = 0

        def count(data: bytes) -> None:
            nonlocal size
            size += len(data)
            sink(data)

        masked = self.link.masked
        self._check(*self.run(command, count))
        if self.link.masked > masked:
            reason = f"`{file.path}` holds a secret, which the locked server does not let out"
            raise FileError(reason, "`ssh-guard file read` shows it with the secrets masked.")
        if on_terminal and size != file.size:
            raise FileError(f"`{file.path}` changed, or sudo's terminal added to it, while it was read")

    def make_directory(self, path: str, mode: int) -> None:
        self._change(f"{_creating_with(mode)} && mkdir {quote(path)}")

    def stage(self, temporary: str, old: Entry, mode: int, produce: Produce, size: int) -> None:
        name = quote(temporary)
        steps = [f"trap {quote(f'rm -f {name}; exit 1')} HUP TERM", "set -C"]
        if old.mode:
            # In this order, since a write and a change of owner both clear the set-user-ID bit.
            steps += ["umask 077", f"cat >{name}", f"chown {old.uid}:{old.gid} {name}"]
            steps += [f"chmod {stat.S_IMODE(old.mode):o} {name}"]
        else:
            steps += [_creating_with(mode), f"cat >{name}", *([f"chmod +x {name}"] if mode & 0o100 else [])]
        reader, writer = os.pipe()

        def feed() -> None:
            with open(writer, "wb") as pipe:
                produce(pipe.write)

        with ThreadPoolExecutor(1) as pool:
            feeding = pool.submit(copy_context().run, feed)
            try:
                self._change(" && ".join(steps), reader)
            finally:
                os.close(reader)
            feeding.result()

    def back_up(self, file: Entry, temporary: str, backup: str) -> None:
        old, new = quote(file.path), quote(temporary)
        keep = f"{{ ln {old} {new} 2>/dev/null || cp -p {old} {new}; }}"
        # mv will not replace a file with another link to it.
        place = f"{{ [ {new} -ef {quote(backup)} ] || mv -f {new} {quote(backup)}; }}"
        directory = f"umask 077 && mkdir -p {quote(posixpath.dirname(backup))} && [ ! -d {quote(backup)} ]"
        self._change(f"{directory} && {keep} && {place}; ended=$?; rm -f {new}; exit $ended")

    def rename(self, path: str, new_path: str) -> None:
        self._change(f"mv -f {quote(path)} {quote(new_path)}")

    def remove(self, path: str) -> None:
        self._change(f"rm -f {quote(path)}")

    def _change(self, script: str, stdin: int | None = None) -> None:
        said = bytearray()
        status, complaint = self.run(f"sudo sh -c {quote(script)}" if self.sudo else script, said.extend, stdin)
        self._check(status, complaint + said)

    def _check(self, status: int, complaint: bytes) -> None:
        if status:
            answer = Answer()
            answer.status, answer.complaint = status, complaint
            raise answer.error()


def _creating_with(mode: int) -> str:
    """Tighten the umask, so that a new file has no permission that `mode` lacks."""
    lacking = [
        f"{who}-{letter}"
        for who, shift in (("g", 3), ("o", 0))
        for letter, bit in (("r", 4), ("w", 2), ("x", 1))
        if not mode >> shift & bit
    ]
    return f"umask {','.join(lacking)}" if lacking else ":"

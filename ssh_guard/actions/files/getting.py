"""`get`: exact copies of a server's files, on this machine."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ssh_guard.actions.files import sources
from ssh_guard.actions.files.entry import join
from ssh_guard.actions.files.job import Job, is_binary, perform
from ssh_guard.actions.files.request import FileError, FileRequest, Report
from ssh_guard.actions.files.transfers import amount, counted, temporary_beside, tree_terms
from ssh_guard.gate.clue_sieve import ClueSieve
from ssh_guard.gate.decision import ALLOW, ASK, NotAllowed, refusal
from ssh_guard.gate.local_files import LocalFiles
from ssh_guard.gate.masking import Masker
from ssh_guard.shell.quoting import quote
from ssh_guard.visible import visible

if TYPE_CHECKING:
    from ssh_guard.actions.files.entry import Produce, Sink


def get(request: FileRequest, local: str, *, recursive: bool = False, exclude: Sequence[str] = ()) -> Report:
    """Of a directory, what may not be fetched is left out and named, and the exit code is 1."""
    request.command = f"{request.command} {quote(local)}"

    def verb(job: Job) -> None:
        place = job.place()
        confined = LocalFiles(request.project, request.local_directory) if request.by_agent else None
        target = os.path.join(os.path.realpath(request.local_directory), os.path.expanduser(local))
        lacks_directory = local.endswith("/") and not os.path.isdir(target)
        if os.path.isdir(target):
            target = join(target, sources.name_of(place.typed))
        if confined:
            confined.check_destination(target)
        target = os.path.realpath(target)
        terms = {"to": target, **tree_terms(recursive, exclude)}
        job.propose([place.policy.reading(place.typed, place.path)], terms)
        files = place.files()
        root = files.inspect(place.path)
        job.permit([place.policy.reading(root.path)], {"file": root.path})
        tree = sources.on_server(files, root, recursive=recursive, exclude=exclude)
        if not os.path.isdir(parent := os.path.dirname(target)):
            raise FileError(f"there is no local directory `{parent}`")
        if lacks_directory and root.kind == "file":
            raise FileError(f"there is no local directory `{target}`")
        total = sum(item.size for item in tree.items)
        fetched: list[dict[str, object]] = []
        job.report.fields["files"] = fetched
        directories, moved, sieve = {""}, 0, ClueSieve()
        for item in tree.items:
            if item.name.rpartition("/")[0] not in directories:
                continue
            path = join(target, item.name)
            try:
                decision = place.policy.reading(item.entry.path, join(place.typed, item.name)).decision
                if decision.action not in ((ALLOW, ASK) if job.result.approval else (ALLOW,)):
                    raise NotAllowed(decision)
                if confined:
                    confined.check_destination(path)
                if os.path.islink(path):
                    raise refusal(f"the local path `{path}` is a link")
                if item.is_directory:
                    os.makedirs(path, item.mode, exist_ok=True)
                    directories.add(item.name)
                else:
                    produce = counted(item.produce, request, total)
                    size = _save(path, item.mode, _without_secrets(produce, item, sieve) if confined else produce)
                    fetched.append({"path": job.result.redact(path), "size": size})
                    moved += size
                job.result.executed = True
            except (NotAllowed, FileError) as error:
                if not item.name:
                    raise
                tree.skipped.append(f"{item.entry.path} ({error})")
        job.leave_out(tree.skipped)
        job.result.exit_code = int(bool(tree.skipped))
        job.show(f"{visible(target)}: {amount(len(fetched), moved)}\n".encode())

    return perform(request, verb)


def _without_secrets(produce: Produce, item: sources.Item, sieve: ClueSieve) -> Produce:
    """Text reaches the disk only through the masker, so not even an unfinished copy holds a secret."""

    def checked(sink: Sink) -> None:
        masker = Masker(sink, sieve)
        is_text: bool | None = None

        def take(data: bytes) -> None:
            nonlocal is_text
            is_text = not is_binary(data) if is_text is None else is_text
            (masker.write_lines if is_text else sink)(data)
            check()

        def check() -> None:
            if masker.count:
                hint = "`ssh-guard file read` shows it with the secrets masked."
                raise refusal(f"`{item.entry.path}` holds a secret", hint)

        produce(take)
        masker.close()
        check()

    return checked


def _save(path: str, mode: int, produce: Produce) -> int:
    if os.path.exists(path) and not os.path.isfile(path):
        raise FileError(f"the local path `{path}` is no regular file")
    temporary = temporary_beside(path)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))

            def write(data: bytes) -> None:
                try:
                    file.write(data)
                except OSError as error:
                    raise OSError(error.errno, error.strerror, path) from error

            produce(write)
            size = file.tell()
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
    return size

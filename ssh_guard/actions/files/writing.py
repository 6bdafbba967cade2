"""`write`, `edit`, `put`, `copy` and `restore`. `expect_sha256` is the old file's digest, or "none" for no file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from hashlib import sha256

from ssh_guard.actions.files import sources
from ssh_guard.actions.files.entry import Entry, join
from ssh_guard.actions.files.job import Job, Place, perform
from ssh_guard.actions.files.replacing import Change, Replacer, digest_of_items, learn_digest, refuse_marker
from ssh_guard.actions.files.request import LARGEST_TEXT, FileError, FileRequest, Report
from ssh_guard.actions.files.transfers import tree_terms
from ssh_guard.gate.decision import ALLOW, ASK, refusal
from ssh_guard.gate.local_sources import check_descriptor
from ssh_guard.gate.plan import Plan
from ssh_guard.shell.quoting import quote

_TOO_LARGE = f"is larger than {LARGEST_TEXT >> 20} MiB"


def write(
    request: FileRequest, content: bytes, *, expect_sha256: str | None = None, read_from: int | None = None
) -> Report:
    """`read_from` is the descriptor that `content` came from, which must not be a local credential's."""

    def verb(job: Job) -> None:
        place = job.place()
        if read_from is not None:
            check_descriptor(read_from, request.project)
        if len(content) > LARGEST_TEXT:
            raise refusal(f"the content {_TOO_LARGE}", "`ssh-guard file put` takes a file of any size.")
        item = sources.in_memory(content)
        job.propose([_writing(place)], {"sha256": learn_digest(item)} | _expecting(expect_sha256))
        replacer = Replacer(job, place)
        replacer.apply(replacer.changes_for([item], _destination(replacer, place, item)), expect_sha256)

    return perform(request, verb, changes=True)


def edit(request: FileRequest, old: bytes, new: bytes, *, expect_sha256: str | None = None) -> Report:
    """Replace the one occurrence of `old`."""

    def verb(job: Job) -> None:
        place = job.place()
        refuse_marker(old)
        refuse_marker(new)
        if not old:
            raise FileError("the text to replace is empty", "`ssh-guard file write` gives a file its whole content.")
        terms = {"old_text_sha256": sha256(old).hexdigest(), "new_text_sha256": sha256(new).hexdigest()}
        job.propose([_writing(place), place.policy.reading(place.typed, place.path)], terms | _expecting(expect_sha256))
        replacer = Replacer(job, place)
        file = replacer.files.inspect(place.path).require("file")
        reading = place.policy.reading(file.path)
        if reading.decision.action != ASK:
            reading.decision.enforce()
        content = bytearray()

        def take(data: bytes) -> None:
            content.extend(data)
            if max(file.size, len(content)) > LARGEST_TEXT:
                raise refusal(f"`{file.path}` {_TOO_LARGE}", "Use `ssh-guard file get` and `put`.")

        replacer.files.download(file, take)
        item = sources.in_memory(_edited(bytes(content), old, new, file.path))
        learn_digest(item, allows_marker=True)
        replacer.apply([Change(item, file, sha256(content).hexdigest())], expect_sha256, [reading], allows_marker=True)

    return perform(request, verb, changes=True)


def put(
    request: FileRequest,
    local: str,
    *,
    recursive: bool = False,
    exclude: Sequence[str] = (),
    expect_sha256: str | None = None,
) -> Report:
    request.command = f"{quote(local)} {request.command}"

    def verb(job: Job) -> None:
        from ssh_guard.gate.local_files import LocalFiles

        place = job.place()
        path = os.path.join(os.path.realpath(request.local_directory), os.path.expanduser(local))
        confined = LocalFiles(request.project, request.local_directory) if request.by_agent else None
        if confined:
            confined.check_source(path)
        tree = sources.on_this_machine(path, recursive=recursive, exclude=exclude)
        for item in tree.items[1:]:
            if confined:
                confined.check_source(item.entry.path)
        name = sources.name_of(local)
        parts = [_writing(place), *([place.policy.writing(join(place.path, name))] if place.path[-1] == "/" else [])]
        terms = tree_terms(recursive, exclude) | _expecting(expect_sha256)
        # A second pass over a large file is made only where somebody looks at the digest.
        if request.dry_run or request.expect_plan or sum(item.size for item in tree.items) <= LARGEST_TEXT:
            for item in tree.items:
                learn_digest(item)
            terms["sha256"] = digest_of_items(tree.items)
        job.propose(parts, terms)
        _send(job, place, tree, name, expect_sha256)

    return perform(request, verb, changes=True)


def copy(
    request: FileRequest,
    source_host: str,
    source_path: str,
    *,
    recursive: bool = False,
    exclude: Sequence[str] = (),
    expect_sha256: str | None = None,
) -> Report:
    """The request names the destination. Its `sudo` holds on both hosts."""
    request.command = f"{source_host}:{source_path} {request.command}"

    def verb(job: Job) -> None:
        source, place = job.place(source_host, source_path), job.place()
        parts = [_writing(place), source.policy.reading(source.typed, source.path)]
        job.propose(parts, tree_terms(recursive, exclude) | _expecting(expect_sha256))
        files = source.files()
        tree = sources.on_server(files, files.inspect(source.path), recursive=recursive, exclude=exclude)
        readings = [source.policy.reading(item.entry.path, join(source.typed, item.name)) for item in tree.items]
        readings = [reading for reading in readings if reading.decision.action != ALLOW]
        _send(job, place, tree, sources.name_of(source.typed), expect_sha256, readings)

    return perform(request, verb, changes=True)


def restore(request: FileRequest, *, expect_sha256: str | None = None) -> Report:
    """Swap a file with its backup, so that a second call undoes the first."""

    def verb(job: Job) -> None:
        place = job.place()
        job.propose([_writing(place)], _expecting(expect_sha256))
        replacer = Replacer(job, place)
        file = replacer.files.inspect(place.path)
        files = job.place().files()  # One session cannot read and write at once.
        backup = files.inspect(replacer.backup_of(file.path))
        if backup.kind != "file":
            hint = "A write keeps one if the file existed. With --sudo and without, backups are kept apart."
            raise FileError(f"there is no backup of `{file.path}`", hint)
        item = sources.Item("", backup, partial(files.download, backup))
        replacer.apply(replacer.changes_for([item], file), expect_sha256, allows_marker=True)

    return perform(request, verb, changes=True)


def _send(
    job: Job, place: Place, tree: sources.Tree, name: str, expected: str | None, parts: Sequence[Plan] = ()
) -> None:
    replacer = Replacer(job, place)
    changes = replacer.changes_for(tree.items, _destination(replacer, place, tree.items[0], name))
    replacer.apply(changes, expected, parts)
    job.leave_out(tree.skipped)
    job.result.exit_code = int(bool(tree.skipped))


def _destination(replacer: Replacer, place: Place, item: sources.Item, name: str = "") -> Entry:
    found = replacer.files.inspect(place.path)
    if place.path.endswith("/") and not item.is_directory:
        found.require("directory")
    return replacer.files.inspect(join(found.path, name)) if name and found.kind == "directory" else found


def _writing(place: Place) -> Plan:
    return place.policy.writing(place.typed, place.path)


def _expecting(digest: str | None) -> dict[str, str]:
    return {} if digest is None else {"expects": digest}


def _edited(content: bytes, old: bytes, new: bytes, path: str) -> bytes:
    if content.count(b"\r\n") == content.count(b"\n") > 0 and b"\r" not in old + new:
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    start = content.find(old)
    if start < 0:
        cause = " It is UTF-16 text." if content.startswith((b"\xff\xfe", b"\xfe\xff")) else ""
        hint = f"It must match exactly, with its spaces, tabs and line ends.{cause}"
        raise FileError(f"the text to replace is not in `{path}`", hint)
    if content.find(old, start + 1) >= 0:
        raise FileError(f"the text to replace is in `{path}` more than once", "Give more of the lines round it.")
    return content[:start] + new + content[start + len(old) :]

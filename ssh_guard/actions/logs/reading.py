"""One request for a log, from its plan to its report."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from datetime import UTC, tzinfo
from functools import partial
from typing import TYPE_CHECKING

from ssh_guard.actions.logs.entries import Origin, assembler
from ssh_guard.actions.logs.groups import Groups
from ssh_guard.actions.logs.layouts import Kind, Layout
from ssh_guard.actions.logs.pattern import Pattern
from ssh_guard.actions.logs.query import DEFAULT_ENTRIES, DEFAULT_GROUPS, LogsRequest, UsageError
from ssh_guard.actions.logs.report import Report
from ssh_guard.actions.logs.rotation import LogFile
from ssh_guard.actions.logs.selection import Selection, Window
from ssh_guard.actions.logs.server import Server, SourceError
from ssh_guard.actions.logs.sieve import EVERY_LINE, Sieve, sieve_for
from ssh_guard.actions.logs.sources import CLOCK, File, Service, source_of
from ssh_guard.actions.logs.stamps import DAY, Clock
from ssh_guard.gate import handling
from ssh_guard.gate.reads import Reads
from ssh_guard.gate.result import Result
from ssh_guard.run_options import timeout_problem
from ssh_guard.transport.deadline import Cancellation, Deadline

if TYPE_CHECKING:
    from ssh_guard.gate.first_contact import KeyQuestion

Progress = Callable[[str], object]
_PROGRESS_SECONDS = 2
_MOST_IN_A_RANGE = 1000


def read_logs(
    request: LogsRequest,
    *,
    progress: Progress | None = None,
    accept_key: "KeyQuestion | None" = None,
    cancellation: Cancellation | None = None,
) -> Report:
    """Safe in any thread, and never raises: a failure is in `Report.result`, beside whatever was read before it.

    `progress` is called from another thread.
    """
    report = Report(Result(request))

    def action(result: Result) -> None:
        report.result = result
        deadline = Deadline(request.timeout, cancellation)
        result.is_wrong_usage = True
        source = _checked_source(request)
        result.is_wrong_usage = False
        reads = Reads(request.host, result, request.timeout, accept_key=accept_key, cancellation=cancellation)
        reads.permit(f"{CLOCK}; {source.probe()}; {source.read(EVERY_LINE.grep)}", dry_run=request.dry_run)
        if not request.dry_run:
            reading = _Reading(request, Server(reads, result.notices), report, request.query.pattern(deadline))
            try:
                with _ticking(lambda: progress and reading.has_begun and progress(reading.status())):
                    reading.carry_out(source)
                result.exit_code = 0
            except SourceError as error:
                result.exit_code = 1
                result.reason, result.hint = result.redact(error.reason), result.redact(error.hint) or None

    handling.handle(request, action)
    return report


@contextmanager
def _ticking(tick: Callable[[], object]) -> Iterator[None]:
    """In a thread, since a server that finds nothing sends nothing."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(_PROGRESS_SECONDS):
            tick()

    thread = threading.Thread(target=copy_context().run, args=(repeat,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _checked_source(request: LogsRequest) -> File | Service:
    """Raises `UsageError` for a request that no server could answer."""
    if problem := timeout_problem("--timeout", request.timeout):
        raise UsageError(problem)
    request.query.check()
    return source_of(request.query)


class _Reading:
    def __init__(self, request: LogsRequest, server: Server, report: Report, pattern: Pattern | None) -> None:
        self._query = query = request.query
        self._server = server
        self._pattern = pattern
        self._report = report
        self._notices = report.result.notices
        self._limit = query.limit or (
            DEFAULT_GROUPS if query.errors else _MOST_IN_A_RANGE if query.lines else DEFAULT_ENTRIES
        )
        self._wants_only_the_end = query.server_filter and not (
            query.errors or query.grep or query.lines or query.rotated or query.has_window
        )
        self._zone: tzinfo = UTC
        self._window = Window(None, None)
        self._found: Selection | Groups | None = None
        self._has_read_all = True

    def carry_out(self, source: File | Service) -> None:
        try:
            if isinstance(source, File):
                self._read_files(source)
            else:
                self._read_service(source)
        except BaseException:
            if self._found and self._found.total:
                self._show(self._found)
                self._report.truncated = True
                self._notices.append("the log was not read to its end, so this is only a part of the answer.")
            raise
        found = self._found or self._start()
        self._show(found)
        if not found.total:
            self._notices.append(f"{self._query.source} was read, and has no {self._wanted()}.")

    def _wanted(self) -> str:
        query = self._query
        where = " in that window" if query.has_window or query.lines else ""
        return f"{'errors' if query.errors else 'entries'}{' that match' if query.grep else ''}{where}"

    def _set_clock(self) -> None:
        self._zone = self._query.zone() or self._server.now.tzinfo or UTC
        self._window = Window(*self._query.window(self._server.now.astimezone(self._zone)))
        self._report.timezone = str(self._zone)

    def _start(self) -> Selection | Groups:
        query = self._query
        if query.errors:
            self._found = Groups(self._window, self._pattern)
        else:
            self._found = Selection(
                self._window, self._pattern, query.context, self._limit, keeps_first=bool(query.lines)
            )
        return self._found

    def _read_service(self, service: Service) -> None:
        name = self._query.source
        self._server.find_service(name, service)
        self._set_clock()
        self._report.files.append(self._report.name(name))
        origin = Origin(name, Clock(self._zone, self._server.now.timestamp()), None)
        window = self._window if self._query.server_filter else Window(None, None)
        sieve = sieve_for(self._query, Layout(service.kind), self._window, origin.clock)
        self._read(service.kind, origin, sieve, partial(service.read, window=window))

    def _read_files(self, source: File) -> None:
        query = self._query
        current = self._server.find_file(source)
        self._set_clock()
        wants_earlier = query.rotated or (query.has_window and not query.lines)
        earlier = self._server.rotations_of(File.at(current.path, source.sudo), are_needed=wants_earlier)
        if earlier and not wants_earlier and not query.lines:
            self._notices.append(f"rotated files were not read ({len(earlier)}). --rotated or --since reads them.")
        since = self._window.since if query.server_filter else None
        for file in earlier if wants_earlier else ():
            # The day is for a log whose zone is not the one that it is taken to have.
            if since is None or file.written + DAY >= since:
                self._read_file(file, source.sudo)
        self._read_file(current, source.sudo)

    def _read_file(self, found: LogFile, sudo: str) -> None:
        query, name = self._query, self._report.name(found.path)
        file, layout = self._server.examine(File.at(found.path, sudo))
        clock = Clock(self._zone, found.written)
        if query.has_window and layout.kind == Kind.PLAIN and any(layout.lines):
            self._notices.append(f"most lines of {name} have no time. Those are in no window.")
        lines = query.line_range()
        origin = Origin(found.path, clock, lines[0] - 1 if lines else 0)
        self._report.files.append(name)
        self._read(layout.kind, origin, sieve_for(query, layout, self._window, clock), partial(file.read, lines=lines))
        is_timeless = any(layout.lines) and all(clock.time_of(line) is None for line in layout.lines)
        if query.has_window and is_timeless and not (self._found and self._found.total):
            raise SourceError(f"{name} has no times in a form that is known", "Use --lines, --limit or --grep.")

    def _read(self, kind: Kind, origin: Origin, sieve: Sieve, command: Callable[..., str]) -> None:
        if not self._wants_only_the_end:
            self._stream(kind, origin, sieve, command(self._server.buffered(sieve.grep)), self._found or self._start())
            return
        # How many lines hold the last entries is not known, so ask for more until the first is surely not needed.
        last, origin.skipped = self._limit * 2 + 100, None
        while self._stream(kind, origin, sieve, command(sieve.grep, last=last), found := self._start()) >= last:
            if found.total > self._limit + 1:
                self._has_read_all = False
                return
            last *= 8

    def _stream(self, kind: Kind, origin: Origin, sieve: Sieve, command: str, found: Selection | Groups) -> int:
        """The number of lines that came."""
        entries, count = assembler(kind, origin, found.take, drops_neighbours=sieve.marks_the_wanted), 0

        def take(lines: bytes) -> None:
            nonlocal count
            count += lines.count(b"\n") + 1
            entries.feed(lines)

        try:
            self._server.stream(self._report.name(origin.name), command, take)
        finally:
            entries.close()
        return count

    @property
    def has_begun(self) -> bool:
        """Until then, a person may be answering a question about the host's key."""
        return self._report.timezone is not None

    def status(self) -> str:
        name = self._report.files[-1] if self._report.files else self._report.name(self._query.source)
        total = self._found.total if self._found else 0
        return f"reading {name}: {total:,} found, {self._server.received / 1e6:,.0f} MB received"

    def _show(self, found: Selection | Groups) -> None:
        report, query = self._report, self._query
        if isinstance(found, Groups):
            report.show_groups(found, self._limit, self._zone, self._pattern)
        else:
            report.show_entries(found, self._zone, self._pattern)
            if report.left_out:
                shown = f"{'first' if query.lines else 'last'} {found.total - report.left_out:,}"
                whole = f"of {found.total:,} entries" if self._has_read_all else "entries"
                self._notices.append(f"these are the {shown} {whole}. --limit shows more.")
        report.truncated |= bool(report.left_out)
        if not self._has_read_all:
            report.total = report.left_out = None

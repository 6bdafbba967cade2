"""`grep`: the matching lines of the text files below a path, without those of files that may not be read."""

from __future__ import annotations

import os

from ssh_guard.actions.files.entry import below, join
from ssh_guard.actions.files.job import perform
from ssh_guard.actions.files.request import DEFAULT_RESULTS
from ssh_guard.gate.decision import ALLOW, ASK
from ssh_guard.shell.quoting import quote
from ssh_guard.transport.errors import last_words
from ssh_guard.visible import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ssh_guard.actions.files.job import Job, Place
    from ssh_guard.actions.files.request import FileRequest, Report
    from ssh_guard.actions.files.shell_reads import Answer

    # A file's path, and one of its lines behind the line's number and `:`, or `-` for context.
    Lines = Iterator[tuple[bytes, bytes]]

_BYTES_PER_LINE = 512
_LEAST_BYTES = 1 << 18


def grep(
    request: FileRequest,
    pattern: str,
    *,
    name: str | None = None,
    fixed: bool = False,
    ignore_case: bool = False,
    context: int = 0,
    limit: int = DEFAULT_RESULTS,
) -> Report:
    """`pattern` is an extended regular expression, and `name` a glob for files. Exit code 1 if nothing matches."""
    request.command = f"{quote(pattern)} {request.command}"

    def verb(job: Job) -> None:
        place = job.place()
        if not request.dry_run:
            place.link.open_early()
        shell, path = place.shell(), quote(place.path)
        options = f"-n{'F' if fixed else 'E'}{'i' * ignore_case}{f' -C {context}' * bool(context)} -e {quote(pattern)}"
        # In a UTF-8 locale, one stray byte would make a log binary.
        start = f"{'LC_ALL=C ' * pattern.isascii()}{shell.sudo}"
        include = f" --include={quote(name)}" if name else ""
        command = shell.resolving(place.path, f"{start}grep -rIH --null -D skip{include} {options} {path}")
        parts = [place.policy.reading(place.typed, place.path), place.link.plan(command)]
        plan = job.propose(parts, {"options": options + include})

        def permit(real: str) -> None:
            job.permit([place.policy.reading(real)], {"file": real})

        if plan.decision.action == ASK:
            permit(place.files().inspect(place.path).path)
        most = max(_LEAST_BYTES, limit * _BYTES_PER_LINE)
        answer = shell.ask(command, most, permit)
        lines = _named_lines(answer.output)
        if not answer.output and b"BusyBox" in answer.complaint:
            tests = f"-type f -name {quote(name or '*')} -exec grep -q {options} {{}} ';'"
            each = f"-exec printf '\\0%s\\0' {{}} ';' -exec grep {options} {{}} ';'"
            answer = shell.ask(shell.resolving(place.path, f"{start}find -H {path} {tests} {each}"), most, permit)
            lines = _grouped_lines(answer.output)
        if not answer.real or (answer.complaint and not answer.output):
            raise answer.error()
        _show(job, place, answer, lines, limit)

    return perform(request, verb)


def _named_lines(output: bytes) -> Lines:
    position = 0
    while (name_end := output.find(b"\0", position)) >= 0 and (end := output.find(b"\n", name_end)) >= 0:
        yield output[position:name_end].removeprefix(b"--\n"), output[name_end + 1 : end]
        position = end + 1


def _grouped_lines(output: bytes) -> Lines:
    fields = output.split(b"\0")[1:]
    for path, text in zip(fields[::2], fields[1::2], strict=False):
        yield from ((path, line) for line in text.split(b"\n")[:-1] if line != b"--")


def _show(job: Job, place: Place, answer: Answer, lines: Lines, limit: int) -> None:
    allowed = (ALLOW, ASK) if job.result.approval else (ALLOW,)
    names: dict[bytes, bytes] = {}
    left_out, shown, matches = [], [], 0
    for path, line in lines:
        if path not in names:
            found = os.fsdecode(path)
            name = "" if found == place.path else below(place.path, found)
            decision = place.policy.reading(join(place.typed, name), join(answer.real, name)).decision
            names[path] = visible(join(place.typed, name)).encode() if decision.action in allowed else b""
            if not names[path]:
                left_out.append(f"{join(place.typed, name)} ({decision.reason})")
        if names[path]:
            sign = line.lstrip(b"0123456789")[:1]
            shown.append(b"%b%b%b\n" % (names[path], sign, line))
            matches += sign == b":" and len(shown) <= limit
        if len(shown) > limit:
            break
    job.show(b"".join(shown[:limit]))
    job.report.fields["matches"] = matches
    job.leave_out(left_out)
    if answer.is_cut or len(shown) > limit:
        job.report.truncated = True
        job.tell(f"only {len(shown[:limit])} lines are shown. Ask for fewer, or raise --limit.")
    elif not shown:
        job.result.exit_code = 1
    if answer.complaint:
        job.tell(f"not all could be searched: {last_words(answer.complaint)}")

"""A transfer's progress bar, for a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# A transfer that is over sooner needs no bar, and is spared the import.
_PATIENCE_SECONDS = 0.3


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    bar: Any = None
    unshown = 0
    started = time.monotonic()

    def advance(count: int, total: int) -> None:
        nonlocal bar, unshown
        unshown += count
        if bar is None and time.monotonic() - started > _PATIENCE_SECONDS:
            import typer

            label = f"ssh-guard: {total / 1e6:,.1f} MB"
            bar = stack.enter_context(typer.progressbar(length=max(total, 1), label=label, file=sys.stderr))
        if bar is not None:
            bar.update(unshown)
            unshown = 0

    with ExitStack() as stack:
        yield advance

"""The threads in which calls run side by side. The gate blocks, and the protocol must not."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from ssh_guard.transport.deadline import Cancellation

MOST_AT_ONCE = 32
Outcome = TypeVar("Outcome")


class Workers:
    """A cancellation is set and closed only in the event loop, so that neither can overtake the other."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MOST_AT_ONCE)
        self._free = asyncio.Semaphore(MOST_AT_ONCE)
        self._running: dict[asyncio.Future[object], Cancellation] = {}

    async def run(self, work: Callable[[Cancellation], Outcome]) -> Outcome:
        """If the caller is cancelled, the work is told to stop, and ends in its own time with its audit record."""
        await self._free.acquire()
        try:
            cancellation = Cancellation()
        except OSError:
            self._free.release()
            raise
        future = asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, work, cancellation)
        self._running[future] = cancellation  # type: ignore[index]
        future.add_done_callback(self._release)  # type: ignore[arg-type]
        try:
            return await asyncio.shield(future)
        finally:
            cancellation.cancel()

    async def stop(self, patience: float) -> None:
        for cancellation in self._running.values():
            cancellation.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=patience)

    def _release(self, future: asyncio.Future[object]) -> None:
        self._running.pop(future).close()
        self._free.release()

"""The hook as a process: a payload on stdin, then silence and status 0, or a reason on stderr and status 2."""

from __future__ import annotations

import os
import time

from ssh_guard import fastjson
from ssh_guard.hook import claude
from ssh_guard.hook.deadline import Deadline, Expired
from ssh_guard.hook.decide import fall_back
from ssh_guard.shell.errors import LimitError, ParseError

MAX_PAYLOAD_BYTES = 8 << 20
PASS, BLOCK = 0, 2
_SECONDS_FOR_PROMPT = 1.8
_SECONDS_FOR_RECORD = 0.5


def main(arguments: list[str]) -> int:
    received: list[bytes] = []
    started, payload = time.monotonic(), None
    try:
        with Deadline():
            _receive(received)
            try:
                payload = fastjson.loads(b"".join(received).decode(errors="replace"))
            except ValueError:
                raise ParseError("the payload is not JSON") from None
            block = claude.judge(payload)
    except (Exception, Expired) as error:
        block = fall_back(b"".join(received).decode(errors="replace"), error)
    if block is None:
        if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
            _offer_prompt(payload or {})
        return PASS
    try:
        os.write(2, block.message().encode(errors="replace"))
    except OSError:
        pass  # The status alone still blocks.
    try:
        with Deadline(_SECONDS_FOR_RECORD):
            from ssh_guard.hook.record import record_block

            record_block(block, payload, "claude-code", time.monotonic() - started)
    except (Exception, Expired):
        pass  # Any other status would let the call run.
    return BLOCK


def _offer_prompt(payload: dict[str, object]) -> None:
    try:
        with Deadline(_SECONDS_FOR_PROMPT):
            from ssh_guard.hook.prompt import reply_to

            reply = reply_to(payload)
    except (Exception, Expired):
        return  # The call then meets the gate as it is, which reports what is wrong or has it wait.
    if reply:
        os.write(1, fastjson.dumps(reply).encode())


def _receive(received: list[bytes]) -> None:
    """Past the limit, it keeps only enough for the fallback to see a mention."""
    size = 0
    while chunk := os.read(0, 1 << 16):
        received.append(chunk)
        size += len(chunk)
        if size > MAX_PAYLOAD_BYTES:
            from ssh_guard.hook.fallback import mentions_ssh

            while chunk and not mentions_ssh(b"".join(received).decode(errors="replace")):
                chunk = os.read(0, 1 << 20)
                received[:] = [received[-1][-64:], chunk]
            raise LimitError("the payload is larger than 8 MiB")

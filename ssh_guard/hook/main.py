"""The hook as a process: a payload on stdin, then silence and status 0, or a reason on stderr and status 2."""

from __future__ import annotations

import os
import time

from ssh_guard import fastjson
from ssh_guard.config import hook_calls, paths
from ssh_guard.hook.block import Block
from ssh_guard.hook.clients import adapter_for
from ssh_guard.hook.clients.adapter import BLOCK, PASS, Adapter
from ssh_guard.hook.deadline import Deadline, Expired
from ssh_guard.hook.decide import fall_back
from ssh_guard.shell.errors import LimitError, ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAX_PAYLOAD_BYTES = 8 << 20
# Up to here, a payload that is too large to judge is still searched for a mention of SSH.
_MAX_SEARCHED_BYTES = 16 << 20
_SECONDS_FOR_PROMPT = 1.8
_SECONDS_FOR_RECORD = 0.5


def main(arguments: list[str]) -> int:
    """`arguments` may name the client in whose settings the hook stands."""
    registered_as = arguments[0] if arguments else "claude-code"
    received = b""
    started, client = time.monotonic(), None
    try:
        with Deadline():
            received = _receive()
            if len(received) > MAX_PAYLOAD_BYTES:
                raise LimitError("the payload is larger than 8 MiB")
            try:
                payload = fastjson.loads(received.decode(errors="replace"))
            except ValueError:
                raise ParseError("the payload is not JSON") from None
            client = adapter_for(registered_as, payload)
            if client.is_start():
                return _give_note(client)
            block = _judge(client)
    except Block as refusal:
        block = refusal
    except (Exception, Expired) as error:
        from ssh_guard.hook.fallback import without_remarks

        block = fall_back(without_remarks(received), error)
    client = client or adapter_for(registered_as, None)
    if block:
        return _refuse(client, block, started)
    if client.name == "claude-code" and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
        _offer_prompt(client.payload or {})
    _reply(client.passing_reply)
    return PASS


def _judge(client: Adapter) -> Block | None:
    # The decision finds the agent's project by this variable, which only some clients set.
    directory = os.environ["CLAUDE_PROJECT_DIR"] = client.start_directory()
    if client.is_from_a_session():
        hook_calls.record(client.name, paths.find_project(directory) or directory)
    return client.judge()


def _give_note(client: Adapter) -> int:
    """A fault here must not keep a conversation from starting."""
    try:
        from ssh_guard.hook.note import note_for

        _reply(client.note_reply(note_for(client.name, client.cwd())))
    except (Exception, Expired):
        _reply(client.passing_reply)
    return PASS


def _refuse(client: Adapter, block: Block, started: float) -> int:
    message = block.message()
    status, reply = client.refusal(message)
    try:
        _reply(reply)
        os.write(2, message.encode(errors="replace"))
    except OSError:
        status = BLOCK  # The status alone still blocks.
    try:
        with Deadline(_SECONDS_FOR_RECORD):
            from ssh_guard.hook.record import record_block

            record_block(block, client, time.monotonic() - started)
    except (Exception, Expired):
        pass  # Any other status would let the call run.
    return status


def _reply(reply: Mapping[str, object] | None) -> None:
    if reply is not None:
        os.write(1, fastjson.dumps(reply).encode())


def _offer_prompt(payload: dict[str, object]) -> None:
    try:
        with Deadline(_SECONDS_FOR_PROMPT):
            from ssh_guard.hook.prompt import reply_to

            reply = reply_to(payload)
    except (Exception, Expired):
        return  # The call then meets the gate as it is, which reports what is wrong or has it wait.
    _reply(reply)


def _receive() -> bytes:
    """A payload whose end is not seen is refused whatever it mentions, since the rest could hold anything."""
    chunks, size = [], 0
    try:
        while chunk := os.read(0, 1 << 16):
            chunks.append(chunk)
            size += len(chunk)
            if size > _MAX_SEARCHED_BYTES:
                raise Block("the call is larger than 16 MiB, too large to check", "Split it into calls under 8 MiB.")
    except Expired:
        raise Block(
            "the end of the call did not reach the hook in time", "Try it again, or in smaller parts."
        ) from None
    return b"".join(chunks)

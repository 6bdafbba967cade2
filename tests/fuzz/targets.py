"""What must hold for any input to our readers, and the seeds to start from. Inputs are only read, never run."""

import os
from contextlib import suppress
from pathlib import Path
from unittest import mock

from ssh_guard.gate.masking import redact
from ssh_guard.hook import decide
from ssh_guard.hook.deadline import Expired
from ssh_guard.readonly.classify import classify
from ssh_guard.readonly.languages import awk, sed
from ssh_guard.readonly.verdict import READ, WRITE, Objection
from ssh_guard.shell.errors import ShellError
from ssh_guard.shell.parse import parse
from ssh_guard.shell.render import render
from tests.masking import examples as masking_examples
from tests.masking.streams import mask, pieces_of
from tests.support.rule_examples import RULES, examples


def shell(data):
    """A clear error, or text that reads back as the same text."""
    try:
        tree = parse(os.fsdecode(data))
        rendered = render(tree)
    except ShellError:
        return
    again = render(parse(rendered))
    assert render(parse(again)) == again
    with suppress(ShellError):
        render(tree, posix=True)


def sed_script(data):
    """A writing command in front is never hidden by what follows it."""
    script = os.fsdecode(data)
    with suppress(Objection):
        sed.read_script(script)
    _must_object(sed.read_script, f"w out\n{script}")


def awk_program(data):
    program = os.fsdecode(data)
    with suppress(Objection):
        awk.read_program(program)
    _must_object(awk.read_program, f'BEGIN {{ system("true") }}\n{program}')


def verdict(data):
    """There is always a verdict, and the script that is sent for a read holds no write."""
    command = os.fsdecode(data)
    judgement = classify(command)
    if judgement.verdict != READ:
        assert judgement.reason
        return
    assert classify(judgement.script).verdict != WRITE, judgement.script
    assert classify(f"touch x\n{command}").verdict != READ
    classify(command, posix=True)


def hook(data):
    """The hook falls back on a search for `ssh` only for bad syntax or want of time, never for a fault of its own."""

    def fall_back(text, error):
        if not isinstance(error, ShellError | Expired):
            raise error

    with mock.patch.object(decide, "fall_back", fall_back):
        if block := decide.judge_command(os.fsdecode(data), os.environ["HOME"]):
            assert block.message()


def masking(data):
    """How a stream is cut makes no difference, and what has no secret stays as it was."""
    whole, count = mask([data])
    assert count or whole == data
    assert mask(pieces_of(data, len(data) % 13 + 1)) == (whole, count)
    redact(os.fsdecode(data))


def _must_object(read, text):
    try:
        read(text)
    except Objection:
        return
    raise AssertionError(f"no objection to {text!r}")


def _commands(*programs):
    chosen = (source for (_, program), source in RULES.items() if program in programs or not programs)
    return [command for source in chosen for _, command in examples(source)]


def _quoted_arguments(program):
    return [text for command in _commands(program) for text in command.split("'")[1::2]]


def _hook_cases():
    texts = (path.read_text() for path in sorted((Path(__file__).parents[1] / "hook/cases").glob("*.txt")))
    return [line.replace("\0", "\n") for text in texts for line in text.replace("\n> ", "\0").splitlines()]


def _texts_in(value):
    if isinstance(value, str):
        return [value]
    return [text for item in value for text in _texts_in(item)] if isinstance(value, list | tuple) else []


def _masking_examples():
    return _texts_in([value for name, value in vars(masking_examples).items() if name.isupper()])


TARGETS = {
    "shell": (shell, _hook_cases),
    "sed": (sed_script, lambda: _quoted_arguments("sed")),
    "awk": (awk_program, lambda: _quoted_arguments("awk")),
    "verdict": (verdict, lambda: _commands() + _hook_cases()),
    "hook": (hook, _hook_cases),
    "masking": (masking, _masking_examples),
}

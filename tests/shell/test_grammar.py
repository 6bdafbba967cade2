import subprocess
import sys
from pathlib import Path

import bashlex
import pytest

from ssh_guard import compiled
from ssh_guard.shell import grammar, parse
from ssh_guard.shell.tree import Command


@pytest.fixture(scope="module")
def fresh_tables():
    return grammar.build_tables()


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "DIRECTORY", str(tmp_path))
    grammar.stored_tables()
    [path] = tmp_path.iterdir()
    return path


def test_stored_and_fresh_tables_agree(store, fresh_tables, monkeypatch):
    monkeypatch.setattr(grammar, "build_tables", lambda: pytest.fail("the store was not used"))
    assert grammar.stored_tables() == fresh_tables


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"junk" + data])
def test_a_damaged_store_is_rebuilt(store, fresh_tables, damage):
    damaged = damage(store.read_bytes())
    store.write_bytes(damaged)
    assert grammar.stored_tables() == fresh_tables
    assert store.read_bytes() != damaged


def test_every_rule_is_one_of_bashlex(fresh_tables):
    assert set(parse.RULES) <= {name for name, _ in fresh_tables[-1]}


def test_parsing_imports_nothing_costly():
    program = (
        "import os, sys; sys.path.insert(0, sys.argv[1]); before = set(sys.modules)\n"
        "from ssh_guard.shell.parse import parse; from ssh_guard.shell.render import render\n"
        "render(parse(sys.argv[2])); print(*set(sys.modules) - before)"
    )
    script = "[[ -f a ]] && b $((1 + 2)) {c,d} $'\\n' <<'E'\ntext\nE"
    arguments = [sys.executable, "-IS", "-c", program, Path(compiled.__file__).parents[1], script]
    imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in imported} == {"__future__", "ssh_guard"}


@pytest.mark.parametrize(
    "text",
    [
        "a b | c d && e || f; g &",
        "if a; then b c; elif d; then e; else f; fi",
        "for x in a b; do c $(d e) <(f); done > g",
        "f() { a 2>&1 b; }\nwhile c; do (d); done",
        "x=1 a <<E\nb\nE\nc",
    ],
)
def test_unmodified_bashlex_finds_the_same_commands(text):
    theirs = []

    class Collector(bashlex.ast.nodevisitor):
        def visitcommand(self, node, parts):
            theirs.append([None if part.parts else part.word for part in parts if part.kind == "word"])

    for node in bashlex.parse(text):
        Collector().visit(node)
    commands = [node for node in parse.parse(text).walk() if isinstance(node, Command)]
    assert [[word.text for word in command.words] for command in commands] == theirs

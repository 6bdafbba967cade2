"""Each stated limit, just under and just over, with little memory and processor time to spend."""

import json
import os
import subprocess

import pytest

from tests.support.installed import payload, registered_command

CAPPED = ["sh", "-c", 'ulimit -v 400000; ulimit -t 20; exec "$@"', "sh"]
KIB, MIB = 1 << 10, 1 << 20


@pytest.fixture
def site(site):
    site("run", "web", "true")  # So that the master is not under the cap.
    site.launcher = CAPPED
    return site


def filled(start, unit, size, end=""):
    text = start + unit * ((size - len(start) - len(end)) // len(unit))
    return text.ljust(size - len(end)) + end


def test_a_command_of_64_kib(site):
    shapes = [("echo ", "a"), ("echo", " a"), ("true", ";true"), ("true", "&&true"), ("echo ", "''"), ("echo ", "\\a")]
    for done in site.each([("run", "web", filled(*shape, 64 * KIB)) for shape in shapes]):
        assert done.returncode == 0, done.stderr[:300]
    for over in (filled("echo ", "a", 64 * KIB + 1), "echo " + "é" * 32 * KIB):
        done = site("run", "web", over)
        assert (done.returncode, b"64 KiB" in done.stderr) == (77, True)


def test_costly_commands_within_the_size_get_a_verdict(site, tmp_path):
    shapes = [
        ("echo ", "{a,b}"),
        ("echo ", "$("),
        ("echo ", "`a`"),
        ("a=b", ";a=$a$a", ";cat $a"),
        ("cat ", "*/"),
        ("cat ", "[a"),
        ("", "sudo ", "ls"),
        ("", "xargs ", "ls"),
        ("cat", " <<a"),
        ("sed '", "{", "'"),
        ("sed '", "s/a/b/;", "'"),
        ("awk '", "(", "'"),
        ("awk '{", "print a;", "}'"),
        ("jq '", "(", "'"),
        ("psql -c '", "(", "'"),
        ("find .", " !", " -true"),
        ("ls -", "l"),
    ]
    lines = (json.dumps({"command": filled(start, unit, 64 * KIB, *end)}) for start, unit, *end in shapes)
    (tmp_path / "commands").write_text("\n".join(lines))
    with (tmp_path / "commands").open() as commands:
        done = site("check", "--jsonl", stdin=commands)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, len(shapes))


@pytest.mark.parametrize(("opener", "closer"), [("( ", " )"), ("{ ", "; }"), ("echo $(", ")"), ("if :; then ", "; fi")])
def test_nesting_of_64(site, opener, closer):
    under, over = site.each([("run", "web", f"{opener * depth}echo deep{closer * depth}") for depth in (64, 65)])
    assert (under.returncode, under.stdout) == (0, b"deep\n"), under.stderr
    assert (over.returncode, b"64" in over.stderr) == (77, True), over.stderr


@pytest.mark.alone
def test_a_payload_of_8_mib(site):
    def ask(start, unit, size, end):
        room = size - len(payload(start + end, site.project))
        text = payload(start + (unit * (room // len(json.dumps(unit)[1:-1]))) + end, site.project)
        text = text.replace("the ssh tools", "the app tools").ljust(size)  # Past the limit, any mention blocks.
        environment = os.environ | {"CLAUDE_PROJECT_DIR": str(site.project)}
        command = [*CAPPED, "sh", "-c", registered_command(site.project)]
        done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr

    assert ask("cat >big <<'E'\n", "a line of text " * 50 + "\n", 8 * MIB, "ssh web\nE") == (0, "")
    assert ask("cat >big <<'E'\n", "a line of text\n", 8 * MIB, "E\nssh web")[0] == 2
    assert ask("", "a;", 8 * MIB, "ssh web")[0] == 2
    assert ask("echo ", "a", 8 * MIB + 1, "") == (0, "")
    status, reason = ask("echo ", "a", 8 * MIB + 1, "; ssh web")
    assert (status, "8 MiB" in reason) == (2, True)


@pytest.mark.parametrize("name", ["hosts/web.env", "policy.toml"])
@pytest.mark.parametrize("padding", ["# a comment\n", "\n", "#"])
def test_a_file_of_1_mib(site, name, padding):
    path = site.project / "ssh" / name
    start = path.read_text() if path.exists() else ""
    path.write_text(filled(start, padding, MIB))
    assert site("run", "web", "cat note").stdout == b"all is well\n"
    for size in (MIB + 1, 1 << 32):
        os.truncate(path, size)
        done = site("run", "web", "cat note")
        assert (done.returncode, f"{name} is larger than the limit of 1 MiB".encode() in done.stderr) == (255, True)


def test_endless_output_takes_no_more_memory_than_little(site):
    assert site("run", "web", "head -c 450M /dev/zero", stdout=subprocess.DEVNULL).returncode == 0

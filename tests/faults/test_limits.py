"""Each stated limit, just under and just over, with little memory and processor time to spend."""

import json
import os
import subprocess

import pytest

from tests.faults.conftest import no_crash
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


def ask_hook(site, start, unit="a", size=0, end=""):
    """The status and the reason for a payload of `size` bytes."""
    room = size - len(payload(start + end, site.project))
    text = payload(start + (unit * (room // len(json.dumps(unit)[1:-1]))) + end, site.project)
    text = text.replace("the ssh tools", "the app tools").ljust(size)  # Past the limit, any mention blocks.
    environment = os.environ | {"CLAUDE_PROJECT_DIR": str(site.project)}
    command = [*CAPPED, "sh", "-c", registered_command(site.project)]
    done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, timeout=120)
    no_crash(done.stderr)
    return done.returncode, done.stderr


def sparse(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def test_a_command_of_64_kib(site):
    shapes = [("echo ", "a"), ("echo", " a"), ("true", ";true"), ("true", "&&true"), ("echo ", "''"), ("echo ", "\\a")]
    for done in site.each([("run", "web", filled(*shape, 64 * KIB)) for shape in shapes]):
        assert done.returncode == 0, done.stderr[:300]
    for over in (filled("echo ", "a", 64 * KIB + 1), "echo " + "é" * 32 * KIB):
        done = site("run", "web", over)
        assert (done.returncode, b"64 KiB" in done.stderr) == (77, True)


def test_costly_commands_within_the_size_get_a_verdict(site):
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
        ('sed "', "${n}p;", '"'),
        ('awk "{print ', "$n+", '1}"'),
        ('find . -exec sh -c "echo', " $n", '" \\;'),
        ("".join(f"v{number}=1;" for number in range(3000)), "set;"),
    ]
    for done in site.each([("check", "--json", filled(start, unit, 64 * KIB, *end)) for start, unit, *end in shapes]):
        assert json.loads(done.stdout)["verdict"] in ("read", "unknown")


@pytest.mark.parametrize(("opener", "closer"), [("( ", " )"), ("{ ", "; }"), ("echo $(", ")"), ("if :; then ", "; fi")])
def test_nesting_of_64(site, opener, closer):
    under, over = site.each([("run", "web", f"{opener * depth}echo deep{closer * depth}") for depth in (64, 65)])
    assert (under.returncode, under.stdout) == (0, b"deep\n"), under.stderr
    assert (over.returncode, b"64" in over.stderr) == (77, True), over.stderr


@pytest.mark.alone
def test_a_payload_of_8_mib(site):
    assert ask_hook(site, "cat >big <<'E'\n", "a line of text " * 50 + "\n", 8 * MIB, "ssh web\nE") == (0, "")
    assert ask_hook(site, "cat >big <<'E'\n", "a line of text\n", 8 * MIB, "E\nssh web")[0] == 2
    assert ask_hook(site, "", "a;", 8 * MIB, "ssh web")[0] == 2
    assert ask_hook(site, "echo ", "a", 8 * MIB + 1, "") == (0, "")
    status, reason = ask_hook(site, "echo ", "a", 8 * MIB + 1, "; ssh web")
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


def test_an_expansion_of_1_mib(site):
    doubled = [f"echo {'a' * 1000}{'{a,b}' * times}" for times in (9, 11)]
    under, over = (site.json("check", command) for command in doubled)
    assert (under["verdict"], over["verdict"]) == ("read", "unknown")
    assert "1 MiB" in over["reason"]


def test_a_loop_over_64_words(site):
    loops = [f'for n in {{1..{count}}}; do psql -c "select $n"; done' for count in (64, 65)]
    assert [site.json("check", loop)["verdict"] for loop in loops] == ["read", "unknown"]


@pytest.mark.alone
def test_a_payload_over_16_mib_is_blocked_whatever_it_holds(site):
    for size in (16 * MIB + 1, 64 * MIB):
        assert ask_hook(site, "echo ", "a", size)[0] == 2


def test_costly_calls_within_the_size_are_still_blocked(site):
    doubling = "".join(f"V{number + 1} = $(V{number})$(V{number})\n" for number in range(60))
    shapes = [
        (f"make -f - <<'E'\nV0 = {'a' * 99}\n{doubling}all: ; echo $(V60)\nE\nssh web",),
        ("make -f - <<'E'\n", "A += a\n", MIB, "all: ; ssh web\nE"),
        ("vim -c '", "silent ", MIB, "|!ssh web'; ssh web"),
        ("python3 - <<'E'\n", "x = [1]\n", 255 * KIB, "import os; os.system('ssh web')\nE"),
        ("python3 - <<'E'\n", "x = [1]\n", 4 * MIB, "import os; os.system('ssh web')\nE"),
        *((f"{'( ' * depth}ssh web{' )' * depth}",) for depth in (64, 65, 100_000)),
    ]
    for shape in shapes:
        status, reason = ask_hook(site, *shape)
        assert (status, "MemoryError" in reason) == (2, False), shape[0][:40]


@pytest.mark.parametrize("options", [["--json"], ["--json", "--hosts"]])
def test_1_mib_of_a_stream_is_kept(site, options):
    done = site("run", *options, "web", "echo first; yes 'a line of text' | head -c 420M; echo last")
    assert (done.returncode, MIB // 2 < len(done.stdout) < 1.2 * MIB) == (0, True)
    assert b'"first\\n' in done.stdout
    assert b'last\\n"' in done.stdout


def test_a_wide_header_does_not_slow_the_masking_of_its_rows(site):
    tables = {
        "values": ("id" + ",value" * 1000, "1,db_password,swordfish" + ",x" * 998, 100),
        "tabs": ("id\tpassword" + "\tc" * 4000, "1\tswordfish", 30_000),
        "columns": ("password " + "  c" * 2500 + "\n---------" + "  -" * 2500, "swordfish", 30_000),
    }
    for name, (header, row, count) in tables.items():
        (site.files / name).write_text(f"{header}\n" + f"{row}\n" * count)
        done = site("run", "web", f"cat {name}")
        assert (done.returncode, done.stdout.count(b"[MASKED"), b"swordfish" in done.stdout) == (0, count, False), name


def test_a_script_of_64_kib(site, tmp_path):
    path = tmp_path / "script"
    path.write_text(filled("cat note\n", "# a comment\n", 64 * KIB))
    assert site("run", "--script", path, "web").stdout == b"all is well\n"
    for size, limit in [(64 * KIB + 1, b"64 KiB"), (1 << 32, b"larger than the limit")]:
        os.truncate(path, size)
        done = site("run", "--script", path, "web")
        assert (done.returncode > 0, limit in done.stderr) == (True, True), done.stderr


def test_1_mib_of_input_that_names_files(site, tmp_path):
    def run(size):
        (tmp_path / "names").write_text(filled("note\n", "\n", size))
        with (tmp_path / "names").open() as names:
            return site("run", "--stdin", "web", "xargs cat", stdin=names)

    assert run(MIB).stdout == b"all is well\n"
    done = run(MIB + 1)
    assert (done.stdout, b"1 MiB" in done.stderr) == (b"", True), done.stderr


def test_256_kib_of_a_file_are_read(site):
    sparse(site.files / "huge", 1 << 32, b"a line of text\n" * 20_000)
    done = site("file", "read", "web:huge")
    assert (done.returncode, 255 * KIB < len(done.stdout) <= 256 * KIB) == (0, True)


def test_a_write_of_16_mib(site, tmp_path):
    site.add_users_host("open", SSH_ACCESS="read-write")
    for size in (16 * MIB, 16 * MIB + 1, 1 << 32):
        with sparse(tmp_path / "content", size).open() as content:
            done = site("file", "write", "open:written", stdin=content)
        assert done.returncode == 0 if size == 16 * MIB else b"16 MiB" in done.stderr, done.stderr
        assert (site.files / "written").stat().st_size == 16 * MIB


def test_a_line_of_a_log_is_shown_up_to_8000_characters(site):
    (site.files / "log").write_text("error " + "a" * 20 * MIB + "\nthe last line\n")
    done = site("logs", "web", f"{site.files}/log")
    assert (done.returncode, b"the last line" in done.stdout) == (0, True)
    assert max(map(len, done.stdout.splitlines())) < 10_000  # With its end.


def test_a_pattern_that_takes_over_2_seconds_ends_the_call(site):
    (site.files / "log").write_text("a" * 100 + "b\n")
    assert site.json("logs", "--grep", "(a|aa)+$", "web", f"{site.files}/log")["error_kind"] == "config"


@pytest.mark.parametrize("cell", ["n", "printf('%.100000c', 'x')"])
def test_an_endless_query_is_cut(site, cell):
    query = f"with recursive c(n) as (select 1 union all select n + 1 from c) select {cell} from c"
    result = site.json("sql", "--engine", "sqlite", "--db", f"{site.files}/app.db", "--limit", "100000", "web", query)
    assert result["truncated"]
    assert len(result["rows"]) == 100_000 if cell == "n" else 100 < len(result["rows"]) <= 16 * MIB // 100_000


def test_a_runbook_of_100_steps_50_parameters_and_1_mib(site):
    def show(steps=100, parameters=50, size=MIB):
        declared = "".join(f"  p{number}: {{pattern: a, default: a}}\n" for number in range(parameters))
        start = f"---\nhost: web\nparams:\n{declared}---\n" + "```sh\ncat note\n```\n" * steps
        sparse(site.project / "ssh/runbooks/book.md", size, filled(start, "Some prose.\n", MIB).encode())
        return site("runbook", "show", "book")

    assert show().returncode == 0
    for over, limit in [({"steps": 101}, b"100"), ({"parameters": 51}, b"50"), ({"size": 1 << 32}, b"1 MiB")]:
        done = show(**over)
        assert (done.returncode > 0, limit in done.stderr) == (True, True), done.stderr


def test_a_statement_of_64_kib(site, tmp_path):
    path = tmp_path / "statement"
    path.write_text(filled("select v from t", " ", 63 * KIB))  # The client's words count too.
    call = ("sql", "--engine", "sqlite", "--db", f"{site.files}/app.db", "--file", path, "web")
    assert b"all is well" in site(*call).stdout
    os.truncate(path, 1 << 32)
    done = site(*call)
    assert (done.returncode > 0, b"limit" in done.stderr) == (True, True), done.stderr


def test_a_routeros_command_of_16_kib(site):
    commands = [filled("/ip address print", " ", size, "detail") for size in (16 * KIB, 16 * KIB + 1)]
    under, over = (site.json("check", "--dialect", "routeros", command) for command in commands)
    assert (under["verdict"], over["verdict"], "16 KiB" in over["reason"]) == ("read", "unknown", True)


def test_a_fleet_keeps_16_mib(site):
    names = [f"web{number}" for number in range(10)]
    for name in names:
        site.add_host(name)
    site.launcher = []
    assert site("run", "--hosts", ",".join(names), "--concurrency", "2", "true").returncode == 0  # The masters.
    site.launcher = CAPPED
    flood = "yes 'a line of text' | head -c 2M"
    done = site("run", "--json", "--hosts", ",".join(names), "--concurrency", "2", f"{flood}; {flood} >&2")
    assert done.returncode == 0
    assert 15 * MIB < done.stdout.count(rb"a line of text\n") * 15 <= 16 * MIB


def test_groups_of_errors_take_16_mib(site):
    letters = str.maketrans("0123456789", "ghijklmnop")
    lines = (f"ERROR {str(number).translate(letters)} {'is wrong ' * 400}\n" for number in range(8000))
    (site.files / "log").write_text("".join(lines))
    done = site("logs", "--errors", "web", f"{site.files}/log")
    assert (done.returncode, b"of the rarest" in done.stderr) == (0, True), done.stderr


def test_an_answer_over_mcp_has_64_kib(site):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command = "echo first; yes 'a line of text' | head -c 100M; echo last"
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "run", "arguments": {"host": "web", "command": command}}},
    ]
    # Only what is written counts here: the server's threads reserve much more than they use.
    site.launcher = [word.replace("ulimit -v", "ulimit -d") for word in CAPPED]
    server = site.start("mcp", stdin=subprocess.PIPE)
    for message in messages:
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()
        if "id" in message:
            answer = server.stdout.readline()
    site.finish(server)
    assert (b"first" in answer, b"last" in answer, 40 * KIB < len(answer) < 2 * 64 * KIB) == (True, True, True)

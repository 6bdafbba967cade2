import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssh_guard.readonly.languages.awk import read_program
from ssh_guard.readonly.verdict import Objection

AWKS = (["gawk"], ["mawk"], ["busybox", "awk"], ["original-awk"])
PROGRAMS = {
    "read": [
        "$9 > 499",
        "{print (a > b), c[d > 1], e >= 2} $1 > 2",
        "{print $1\n x = a > b}",
        '{print "a > b | system(c)"} # print > "f"',
        '/a|b/ || $1 ~ /[/|]"/',
        '{printf "%d/%d|%s\\n", ($1 + $2) / 2, n[$1] / 3, $NF/1e3}',
        "{s /= 2; t = i++ / 2}",
        '{sub(/^[^/]*\\//, ""); gsub(/[][]/, "|"); gsub(/[[:space:]]|x/, "/")}',
        '{if ($1 > 2) print "a"; else print "b" > "/dev/stderr"}',
        'BEGIN {while ((getline line < "/proc/meminfo") > 0) if (n < 3) n++}',
        "{getline; if ($1 < 3) print}",
        "FILENAME == ARGV[1] {a[$1]; next}",
        "{x = 1 + \\\n 2; filesystem = 0x1F}",
    ],
    "write": [
        '{print > "f"}',
        '{print(1)(2) > "f"}',
        '{print 1,\n 2 > "f"}',
        '{print 1 \\\n > "f"}',
        '{print 1, # note\n 2 > "f"}',
        '{print > "/dev/stderr" "x"}',
        '{x = a / 2; print > "f"; y = b / 2}',
        '{if (1) /"/; print > "f" } # "}',
        '{for (;; print > "f") ;}',
        "{printf 1 >> $1}",
    ],
    "secret": ['BEGIN {print ENVIRON["API_KEY"]}', "BEGIN {for (k in ENVIRON) print ENVIRON[k]}"],
    "unknown": [
        '{system ("id")}',
        '{"id" | getline}',
        '{print |& "cat"}',
        '{x = 1system("id")}',
        '{x = i++ /"/; system("id") } # "}',
        '{x = length /"/; system("id") } # "}',
        '/[/"]/ {system("id")} # "',
        '{x++ /\n#"/; system("id") # "\n}',
        '@load "filefuncs"',
        '{f = "sys" "tem"; @f("id")}',
        "{getline x < $1}",
        '{getline a[1] < "/inet/tcp/0/example.com/80"}',
        '{getline < "\\057inet/tcp/0/example.com/80"}',
        'BEGIN {ARGV[1] = "x"}',
        'BEGIN {split("x", ARGV)}',
        '{print "a}',
        "{" + "x /= 2;" * 200 + "}",
    ],
}


def verdict_of(program):
    try:
        return "secret" if read_program(program).secret else "read"
    except Objection as objection:
        return objection.verdict


@pytest.mark.parametrize(("verdict", "program"), [(v, text) for v, texts in PROGRAMS.items() for text in texts])
def test_verdict(verdict, program):
    assert verdict_of(program) == verdict


def test_files_that_the_program_reads_are_reported():
    assert read_program('{getline < "a"; getline $1 < "b"}').files == {"a", "b"}


# Each effect names a file in the scratch directory. Whether it is code or text depends on how the noise is read.
EFFECT = st.sampled_from(['; system("touch hit");', '; print 1 > "hit";', ' > "hit";', '; print 1 | "touch hit";'])
VALUE = st.sampled_from(
    ["x", "1", "1.", "x++", "(x)", "a[1]", "$1", "$", '"s"', "/r/", "length", "getline", "x,\n", "x\n", "case", "!", ""]
)
START = st.sampled_from(["y = ", "print ", "if (1) ", "if (0) ; else ", "print 1 ", "printf(1) ", ""])
NOISE = st.lists(
    st.sampled_from([*'/"#[]\n 1', "/=", "[/]", "[^", "[]", "[:alpha:]", "[][]", "[[]", "\\/", "\\\n", "\\]", "\\\\"]),
    max_size=3,
).map("".join)
PROGRAM = st.builds(
    "{{ {}{} {}{}{} {} {}\n}}".format,
    START,
    VALUE,
    st.sampled_from(["/", "/ 1", "/= 1", '"', "#", ""]),
    NOISE,
    st.sampled_from(["/", '"/', "]/", ""]),
    EFFECT,
    st.sampled_from(["", "y = 1 / 1", '# "', "# /", "# ]/"]),
)


@settings(max_examples=500, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(program=PROGRAM)
def test_no_real_awk_has_an_effect_with_a_program_that_is_judged_a_read(tmp_path, program):
    if verdict_of(program) != "read":
        return
    for awk in AWKS:
        subprocess.run([*awk, program], input=b"1\n1\n", cwd=tmp_path, capture_output=True, timeout=10)
        assert list(tmp_path.iterdir()) == [], awk


@pytest.mark.parametrize("awk", AWKS, ids=" ".join)
def test_the_effects_are_real(tmp_path, awk):
    subprocess.run([*awk, '{ y = x / 1 ; print 1 > "hit"; y = 1 / 1\n}'], input=b"1\n", cwd=tmp_path, check=True)
    assert (tmp_path / "hit").exists()

import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssh_guard.readonly.languages.sed import read_script
from ssh_guard.readonly.verdict import Objection

SCRIPTS = {
    "read": [
        "",
        "$!N;1~2p;0,/w/d;2,+3{=;l 5};/a/I,/b/M!q5",
        r"\,w /x,p",
        "s/[/]w x/e/;s|a\\|w x|b|2g",
        "s/[^[:alnum:]/]//g",
        "s/[]/]w/e/",
        "y/we/ew/",
        "1a w out; e id",
        "1i\\\nw out\\\ne id\np",
        "s/a/b\\\nw out/",
        "p # w out",
        ":w;/x/{n;bw};te;:e",
        "s/a/b/w /dev/stderr",
    ],
    "write": [
        "w out",
        "p;$ ! W out",
        "s/a/b/ g w out",
        "{s/a/b/}; w out",
        ":a w out",
        "a text\nw out",
        "# note\nw out",
        "w /dev/stdout;p",
        "s/[[:alpha:]/]/w out/",
        "s/a/[/;w out]/",
    ],
    "unknown": [
        "e id",
        "s/a/b/ge",
        "s/a/b",
        "k",
        "pw out",
        "ba#;w out",
        "ba;a text\\\nw out",
        "a text\\\\\nw out",
        "r in\\\np",
    ],
}


def verdict_of(script):
    try:
        read_script(script)
    except Objection as objection:
        return objection.verdict
    return "read"


@pytest.mark.parametrize(("verdict", "script"), [(v, script) for v, scripts in SCRIPTS.items() for script in scripts])
def test_verdict(verdict, script):
    assert verdict_of(script) == verdict


def test_files_that_the_script_reads_are_reported():
    assert read_script("1r a b;p\n$R  c") == ["a b;p", "c"]


# Each effect names a file in the scratch directory, whatever follows it.
EFFECTS = st.sampled_from(["w hit", "W hit", "e touch hit", ";w hit", "\nw hit"])
NOISE = st.sampled_from([*"/|[]^\\;#{} \nx", "[:alpha:]", "[/]", "\\/", "\\\n", "\\\\"])
TEXT = st.lists(NOISE | EFFECTS, max_size=3).map("".join)
COMMAND = st.one_of(
    st.builds("s/x{}/{}/{}".format, TEXT, TEXT, st.sampled_from(["", "g", " ", "w hit", "#"])),
    st.builds("/x{}/p".format, TEXT),
    st.builds("y/{0}/{0}/".format, TEXT),
    st.builds("{}{}".format, st.sampled_from(["a ", "i\\\n", "c\\", "#", ":x", "Tz", "{p}", "p"]), TEXT),
)
SCRIPT = st.lists(st.tuples(COMMAND, st.sampled_from(";\n")).map("".join), min_size=1, max_size=2).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(script=SCRIPT, as_options=st.booleans())
def test_no_real_sed_has_an_effect_with_a_script_that_is_judged_a_read(tmp_path, script, as_options):
    script += "\n:z"
    if verdict_of(script) != "read":
        return
    options = [word for part in (script.split("\n") if as_options else [script]) for word in ("-e", part)]
    for sed in (["sed", "--sandbox"], ["busybox", "sed"]):
        result = subprocess.run([*sed, *options], input=b"x\n", cwd=tmp_path, capture_output=True, timeout=10)
        assert b"sandbox" not in result.stderr
        assert list(tmp_path.iterdir()) == []

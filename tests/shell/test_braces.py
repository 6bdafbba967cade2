import pytest

from ssh_guard.shell.braces import expand_braces
from ssh_guard.shell.errors import LimitError
from ssh_guard.shell.parse import parse


def word(text):
    return parse(f"a {text}").statements[0].words[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a{b,c{d,e}}{1,2}", "ab1 ab2 acd1 acd2 ace1 ace2"),
        ("{3..-1..2}", "3 1 -1"),
        ("{08..10}", "08 09 10"),
        ("{c..a}", "c b a"),
        ("{,a}", "a"),
        ("{a},b}", "a} b"),
        ("{{a,b}}", "{a} {b}"),
        ("{1..a}{b,c}", "{1..a}b {1..a}c"),
        ("{a','b}", "{a,b}"),
        ("{},a}", "{},a}"),
    ],
)
def test_expansion(text, expected):
    words = expand_braces(word(text))
    assert [each.text for each in words] == expected.split()
    assert all(expand_braces(each) == [each] for each in words)


def test_other_parts_and_globs_survive():
    assert expand_braces(word('{"$a",b*}/c')) == [word('"$a"/c'), word("b*/c")]


def test_the_largest_expansion():
    assert len(expand_braces(word("{1..4096}"))) == 4096


@pytest.mark.parametrize(
    "text",
    ["{0..4096}", "{1..99999999999}", "{a,b}" * 13, "{a,b}" * 12 + "x" * 1000, "{a," * 70 + "}" * 70, "{," * 5000],
    ids=lambda text: text[:20],
)
def test_limits(text):
    with pytest.raises(LimitError):
        expand_braces(word(text))

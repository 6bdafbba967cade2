import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssh_guard.shell import tree
from ssh_guard.shell.errors import LimitError, ParseError, ShellError
from ssh_guard.shell.parse import parse
from ssh_guard.shell.render import render
from ssh_guard.shell.tree import Command, Parameter, Redirect, Script, Text, Word


def bare(text):
    return Word([Text(text, False)])


def script(*names):
    return Script([Command([bare(name)]) for name in names])


A, B, C = script("a", "b", "c").statements


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a*'b'\"c\"\\d", [Text("a*", False), Text("bcd")]),
        ('""', [Text("")]),
        ("$'\\x4d\\n\\u00e9\\xff'", [Text("M\né\udcff")]),
        ('$v"$1"$', [Parameter("v", False), Parameter("1"), Text("$", False)]),
        ("${#v[@]}", [Parameter("v", False, "#", bare("@"))]),
        ('"${v:-a}"', [Parameter("v", operator=":-", operands=[Word.of("a")])]),
        ('"${v//a/b}"', [Parameter("v", operator="//", operands=[bare("a"), bare("b")])]),
        ("${v:a?1:2:3}", [Parameter("v", False, operator=":", operands=[bare("a?1:2"), bare("3")])]),
        ("`a`", [tree.CommandSubstitution(script("a"), False)]),
        ('"$(a\nb)"', [tree.CommandSubstitution(script("a", "b"))]),
        (">(a)", [tree.ProcessSubstitution(">", script("a"))]),
        ('$((1 + "2"))', [tree.Arithmetic(bare("1 + 2"), False)]),
        ("!(a|b)", [Text("!(a|b)", False)]),
    ],
)
def test_words(text, parts):
    assert parse(f"a {text}") == Script([Command([bare("a"), Word(parts)])])


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("a && b || c", tree.Chain([A, B, C], "&|")),
        ("a && b &", tree.Background(tree.Chain([A, B], "&"))),
        ("time -p ! a | b | c", tree.Pipeline([A, B, C], True, "time -p")),
        ("a |& b", tree.Pipeline([Command([bare("a")], [], [Redirect(">&", bare("1"), "2")]), B])),
        ("x+=1 a y=2", Command([bare("a"), bare("y=2")], [tree.Assignment("x", bare("1"), append=True)])),
        ("x=(a\nb)", Command([], [tree.Assignment("x", [bare("a"), bare("b")])])),
        ("local x=(a)", Command([bare("local"), Word([Text("x=", False), tree.ArrayWord([bare("a")])])])),
        ("3<<-'E'\n\t$x\n\tE", Command([], [], [Redirect("<<", Word.of("$x\n"), "3")])),
        ("(a) >b", tree.Redirected(tree.Group(script("a"), True), [Redirect(">", bare("b"))])),
        ("until a; do b; done", tree.While(script("a"), script("b"), True)),
        ("for x do a; done", tree.For("x", [Word([Parameter("@")])], script("a"))),
        (
            "if a; then b; elif b; then c; else a; fi",
            tree.If(script("a"), script("b"), Script([tree.If(script("b"), script("c"), script("a"))])),
        ),
        ("case a in b|c) a;& esac", tree.Case(bare("a"), [tree.CaseItem([bare("b"), bare("c")], script("a"), ";&")])),
        ("[[ a<b ]]", tree.Conditional([bare("a"), bare("<"), bare("b")])),
        ("!(a)", tree.Pipeline([tree.Group(script("a"), True)], negated=True)),
        ("((x++))", tree.ArithmeticCommand(bare("x++"))),
        ("f() { a; }", tree.Function("f", tree.Group(script("a")))),
        ("coproc a", tree.Coprocess("", A)),
    ],
)
def test_statements(text, statement):
    assert parse(text) == Script([statement])


@pytest.mark.parametrize("text", ["", " \n\n", "# a", "\\\n"])
def test_text_without_commands(text):
    assert parse(text) == Script([])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 'b", "closing ' is missing"),
        ('a "$(b"', 'closing " is missing'),
        ("a $(b", r"closing \) is missing"),
        ("a `b", "closing ` is missing"),
        ("a ${b", "closing } is missing"),
        ("a ${b c}", "bad substitution"),
        ("a\nb )", r"unexpected `\)`"),
        ("a; ; b", "unexpected `;`"),
        ("a; done", "unexpected `done`"),
        ("a &&", "incomplete"),
        ("if a; then b", "incomplete"),
        ("a >", "word after `>` is missing"),
        ("[[ a b ]]", "not valid"),
        ("a\0b", "NUL"),
        ("a $'\ud800'", "not valid Unicode"),
        ("a $(b <<E)\nE", "must end inside"),
        ("a \"${v:-$'$(b)'}\"", "version of bash"),
        ('a "${v:-"$"(b)}"', "would join"),
        ('a "${v:-"$\\(b)"}"', "would join"),
    ],
)
def test_errors_name_their_cause(text, message):
    with pytest.raises(ParseError, match=message):
        parse(text)


def nested(pattern, depth):
    before, after = pattern.split("X")
    return before * depth + "a" + after * depth


@pytest.mark.parametrize(
    "pattern", ['a "$(X)"', "a <(X)", '"${v:-X}"', "$((X))", "( X )", "{ X; }", "if a; then X; fi", "for x do X; done"]
)
def test_nesting_is_limited_to_64(pattern):
    deepest = parse(nested(pattern, 64))
    assert render(parse(render(deepest))) == render(deepest)
    for depth in (65, 5000):
        with pytest.raises(LimitError):
            parse(nested(pattern, depth))


def test_finished_statements_do_not_count_as_nesting():
    text = "if a; then b; elif c; then d; fi; for ((;;)) { a; }; case a in a) $(b) ;; esac\n"
    assert len(parse(text * 100).statements) == 300


def test_ambiguous_parentheses_are_not_read_exponentially_often():
    with pytest.raises(LimitError, match="write them as"):
        parse(nested("$((X) )", 30))


def test_long_lists_do_not_recurse():
    assert len(parse("a | " * 5000 + "a").statements[0].stages) == 5001
    assert len(parse("a && " * 5000 + "a").statements[0].links) == 5001


FRAGMENTS = [
    *"'\"\\$`(){}[];&|<>#!=a1 \n",
    *["${", "$(", "((", "<<", "[[ ", " ]]", "$'", "if ", "then ", "fi", "for ", "in ", "do ", "done", "case ", "esac"],
    *["time ", "coproc ", "function ", "select ", "declare ", ":-", " =~ "],
]


@settings(max_examples=1500, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join))
def test_any_text_gives_a_clear_error_or_text_that_parses(text):
    try:
        rendered = render(parse(text))
    except ShellError:
        return
    assert isinstance(parse(rendered), Script)

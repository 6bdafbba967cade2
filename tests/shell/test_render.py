import pytest

from ssh_guard.shell import tree
from ssh_guard.shell.errors import LimitError, NotPortable, RenderError
from ssh_guard.shell.parse import parse
from ssh_guard.shell.render import render, render_word
from ssh_guard.shell.tree import Command, Parameter, Redirect, Script, Text, Word

A = Command([Word.of("a")])


def bare(text):
    return Word([Text(text, False)])


@pytest.mark.parametrize(
    "text",
    [
        "grep -c 'a b' /var/log/*.log 2>/dev/null | sort && echo \"it's\" || true",
        'for f in ~/a/*; do echo "$f: $(wc -l <"$f")"; done',
        'if [[ -f $f && $v =~ ^(a|b)$ ]]; then x=${v%.*}; elif a; then b & else echo "${v:-none}"; fi',
        "diff <(a) <(b) >&2",
    ],
)
def test_plain_commands_stay_as_written(text):
    assert render(parse(text)) == text


@pytest.mark.parametrize(
    ("node", "text"),
    [
        (Command([bare("if")]), "'if'"),
        (Command([bare("a=b"), bare("c=d")]), "'a'=b c=d"),
        (Command([bare("a["), bare("]")]), "'a'[ ']'"),
        (bare("a;b $(c)"), "a';'b' $('c')'"),
        (bare("@(a(b)"), "@'('a'('b')'"),
        (Word.of("a\r\x1b[2K\u202e"), "'a'$'\\r\\e''[2K'$'\\342\\200\\256'"),
        (Word([]), "''"),
        (Word([Parameter("a", False), Text("b", False)]), "${a}b"),
        (tree.Pipeline([tree.Chain([A, A], "&"), tree.Background(A)]), "{ a && a; } | { a & }"),
        (tree.Pipeline([Command([bare("-p")])], timed="time"), "time '-p'"),
        (tree.Group(Script([])), "{ :; }"),
        (Redirect(">&", Word.of("$(a)")), "&>'$(a)'"),
        (Redirect("<<", Word.of("a b\n")), "<<< 'a b'"),
        (tree.Conditional([Word.of("-f"), bare("=="), Word.of("]]")]), "[[ '-f' == ']]' ]]"),
        (tree.Assignment("a", bare("1"), Word([Text("1<"), Text("(b)", False)])), "a[1< (b)]=1"),
    ],
)
def test_text_does_not_become_syntax(node, text):
    assert render(node) == text


@pytest.mark.parametrize(
    "node",
    [
        Word.of("a\0"),
        Word([Parameter("a b")]),
        Word([Parameter("a", prefix="$(")]),
        Word([Parameter("a", operator="}")]),
        Word([Parameter("a", operands=[bare("b")])]),
        Word([tree.ProcessSubstitution(";", Script([A]))]),
        Word([tree.ArrayWord([])]),
        *(tree.ArithmeticCommand(bare(source)) for source in ["$(a)", "`a`", "1)); a; ((1", "a[", "1 #", "'$a'"]),
        tree.ArithmeticCommand(Word([tree.CommandSubstitution(parse("case a in a) b;; esac"))])),
        tree.Assignment("a;b", bare("1")),
        tree.Assignment("a", [Word([Text("[", False), Text("$(b)"), Text("]=1", False)])]),
        tree.Assignment("a", [bare("@(b)")]),
        Redirect(";", bare("a")),
        Redirect(">", bare("a"), "b;"),
        Redirect("&>", bare("a"), "2"),
        Redirect(">", bare("{a,b}")),
        Redirect(">&", Word([Parameter("a")])),
        Redirect("<<", Word.of("no newline")),
        Command([bare("!(a)")]),
        tree.Pipeline([A], timed="a;"),
        tree.Chain([A, A], ";"),
        tree.Chain([A, A], ""),
        tree.For("a;", [], Script([A])),
        tree.For("a", [], Script([A]), "while"),
        tree.Case(bare("a"), [tree.CaseItem([bare("a")], Script([]), "; b ;;")]),
        tree.Function("a;b", A),
        tree.Coprocess("a b", A),
        tree.Conditional([bare("a"), bare("]]"), bare("&&"), bare("b")]),
        Script([bare("a")]),
    ],
    ids=repr,
)
def test_a_tree_without_safe_text_is_refused(node):
    with pytest.raises(RenderError):
        render(node)


@pytest.mark.parametrize(
    "text",
    [
        *["a <(b)", "a=(1)", "a+=1", "((1))", "time a", "a @(b)", "a [^b]", "a b=~", "a 10>b", "a >*", "coproc a"],
        *["a ${b/c/d}", "a ${b:1}", "a ${!b}", "a ${b[0]}", "a $((2**3))", "case a in a) ;& esac"],
        *["[[ a > b ]]", "[[ a =~ b ]]", "[[ $n -gt 1 ]]", "[[ -f ~/a ]]", "a $(b <<<c; d)"],
    ],
)
def test_what_needs_bash_is_not_portable(text):
    assert render(parse(text))
    with pytest.raises(NotPortable):
        render(parse(text), posix=True)


def test_a_word_with_braces_becomes_several():
    assert render_word(bare("a{1,2}{}")) == "'a1{}' 'a2{}'"


def test_a_tree_that_is_too_deep_is_refused():
    node = A
    for _ in range(5000):
        node = tree.Background(node)
    with pytest.raises(LimitError):
        render(node)


def test_braces_are_limited_across_words():
    with pytest.raises(LimitError):
        render(parse("a" + " long-prefix-of-a-name-{1..4096}" * 20))

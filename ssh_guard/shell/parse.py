"""Text to tree: what each rule of bashlex's grammar builds.

A rule gets the values of its parts. A keyword or operator is its text, and a run of newlines is None.
"""

from __future__ import annotations

from ssh_guard.shell import tree
from ssh_guard.shell.errors import LimitError, ParseError
from ssh_guard.shell.grammar import Grammar, stored_tables
from ssh_guard.shell.source import END, Limits
from ssh_guard.shell.syntax import TOO_DEEP, bare
from ssh_guard.shell.tokens import Tokenizer
from ssh_guard.shell.tree import Script, Statement, Word
from ssh_guard.shell.words import WordReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from ssh_guard.shell.grammar import Rule, Token

    Values = list[Any]


def parse(text: str) -> Script:
    """The tree of all of `text`, read as bash reads it. Raises `ParseError` if there is none."""
    if END in text:
        raise ParseError("the command holds a NUL character")
    try:
        return _read_script(WordReader(text, Limits(len(text)), _read_script), END)
    except RecursionError:  # The caller's own stack was already deep.
        raise LimitError(TOO_DEEP) from None
    except UnicodeEncodeError:
        raise ParseError("the command is not valid Unicode") from None


def _read_script(reader: WordReader, closer: str) -> Script:
    def reject(token: Token) -> NoReturn:
        if token.type in ("$end", "NEWLINE"):
            raise reader.error("the command is incomplete")
        raise reader.error(f"unexpected `{token.value}`" if isinstance(token.value, str) else "unexpected word")

    return Script(_GRAMMAR.parse(Tokenizer(reader, closer).tokens(), reject) or [])


def _name(word: Word) -> str:
    if not (name := bare(word)):
        raise ParseError("the name of a function or a loop's variable cannot hold quotes or expansions")
    return name


def _last(values: Values) -> Any:
    return values[-1]


def _sequence(values: Values) -> Any:
    """`item`, or `items [separator] item`."""
    if len(values) == 1:
        return values
    values[0].append(values[-1])
    return values[0]


def _redirection(values: Values) -> tree.Redirect:
    *descriptor, operator, target = values
    return tree.Redirect(operator.rstrip("-"), target, "".join(descriptor))


def _simple_command(values: Values) -> tree.Command:
    command: tree.Command = values[0] if len(values) == 2 else tree.Command([])
    element = values[-1]
    if isinstance(element, Word):
        command.words.append(element)
    elif isinstance(element, tree.Assignment):
        command.assignments.append(element)
    else:
        command.redirects.append(element)
    return command


def _redirected(values: Values) -> Any:
    return tree.Redirected(*values) if len(values) == 2 else values[0]


def _pipeline(values: Values) -> Any:
    """The stages, last first: the grammar joins them from the right."""
    if len(values) == 1:
        return values
    [stage], operator, _, stages = values
    if operator == "|&":
        if not isinstance(stage, (tree.Command, tree.Redirected)):
            stage = tree.Redirected(stage, [])
        stage.redirects.append(tree.Redirect(">&", Word([tree.Text("1", False)]), "2"))
    stages.append(stage)
    return stages


def _pipeline_command(values: Values) -> Any:
    if len(values) == 1:
        stages = values[0]
        return tree.Pipeline(stages[::-1]) if len(stages) > 1 else stages[0]
    prefix, body = values
    if not isinstance(body, tree.Pipeline):
        body = tree.Pipeline([body if isinstance(body, Statement) else tree.Command([])])
    negated, timed = body.negated != (prefix == "!"), body.timed if prefix == "!" else prefix
    return tree.Pipeline(body.stages, negated, timed) if negated or timed or body.stages[1:] else body.stages[0]


def _list(values: Values) -> Any:
    """`item`, or `items operator [items]`. The items stay flat, with their operators, until the list is complete."""
    if len(values) == 1:
        return values
    items, operator, _, *rest = values
    items.append(operator)
    items.extend(*rest or [()])
    return items


def _compound_list(values: Values) -> list[Statement]:
    items = values[-1]
    statements: list[Statement] = []
    links: list[Statement] = []
    operators: list[str] = []
    for link, operator in zip(items[::2], [*items[1::2], ";"]):
        links.append(link)
        if operator in ("&&", "||"):
            operators.append(operator[0])
            continue
        statement = tree.Chain(links, "".join(operators)) if operators else link
        statements.append(tree.Background(statement) if operator == "&" else statement)
        links, operators = [], []
    return statements


def _shell_command(values: Values) -> Any:
    return values[0] if len(values) == 1 else tree.While(Script(values[1]), Script(values[3]), values[0] == "until")


def _for(values: Values) -> tree.For:
    words = [Word([tree.Parameter("@")])]
    if values[3] == "in":
        words = values[4] if isinstance(values[4], list) else []
    return tree.For(_name(values[1]), words, Script(values[-2]), values[0])


def _select(values: Values) -> tree.For:
    return _for([*values[:-2], _compound_list([values[-2]]), values[-1]])


def _if(values: Values) -> tree.If:
    otherwise = None
    if len(values) > 4 and isinstance(values[4], tree.If):
        otherwise = Script([values[4]])
    elif len(values) > 5:
        otherwise = Script(values[5])
    return tree.If(Script(values[1]), Script(values[3]), otherwise)


def _case_items(values: Values) -> Any:
    """`[items] item [terminator]`."""
    terminator = values.pop() if isinstance(values[-1], str) else ";;"
    patterns, body = values[-1]
    return _sequence([*values[:-1], tree.CaseItem(patterns, body, terminator)])


def _coprocess(values: Values) -> tree.Coprocess:
    if isinstance(values[1], Word):
        return tree.Coprocess(_name(values[1]), _redirected(values[2:]))
    return tree.Coprocess("", _redirected(values[1:]))


RULES: dict[str, Rule] = {
    "arith_command": lambda values: tree.ArithmeticCommand(values[0]),
    "arith_for_command": lambda values: tree.ArithmeticFor(values[1], Script(values[-2])),
    "case_clause": _case_items,
    "case_clause_sequence": _case_items,
    "case_command": lambda values: tree.Case(values[1], values[4] or []),
    "command": _redirected,
    "compound_list": _compound_list,
    "cond_command": lambda values: tree.Conditional(values[1]),
    "coproc": _coprocess,
    "elif_clause": _if,
    "for_command": _for,
    "function_body": _redirected,
    "function_def": lambda values: tree.Function(_name(values[values[0] == "function"]), values[-1]),
    "group_command": lambda values: tree.Group(Script(values[1])),
    "if_command": _if,
    "list": _last,
    "list0": _list,
    "list1": _list,
    "pattern": _sequence,
    "pattern_list": lambda values: (values[-3], Script(values[-1] or [])),
    "pipeline": _pipeline,
    "pipeline_command": _pipeline_command,
    "redirection": _redirection,
    "redirection_list": _sequence,
    "select_command": _select,
    "shell_command": _shell_command,
    "simple_command": _simple_command,
    "subshell": lambda values: tree.Group(Script(values[1]), subshell=True),
    "timespec": " ".join,
    "word_list": _sequence,
}
_GRAMMAR = Grammar(RULES, stored_tables())

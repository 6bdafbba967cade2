"""The vocabulary of bash, shared by reading and rendering."""

from __future__ import annotations

from ssh_guard.shell.tree import Part, Text, Word

MAX_DEPTH = 64
TOO_DEEP = f"the command nests more than {MAX_DEPTH} levels deep"

DIGITS = "0123456789"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
NAME_CHARACTERS = LETTERS + DIGITS + "_"
SPECIAL_PARAMETERS = frozenset("@*#?-$!")
EXTGLOB_MARKS = ("?", "*", "+", "@", "!")

# Operators of ${...}, by how their operands are read. The longest come first.
VALUE_OPERATORS = (":-", ":=", ":?", ":+", "-", "=", "?", "+")
PATTERN_OPERATORS = ("##", "#", "%%", "%", "^^", "^", ",,", ",", "~~", "~")
REPLACE_OPERATORS = ("//", "/#", "/%", "/")
BARE_OPERATORS = ("@Q", "@E", "@P", "@A", "@K", "@a", "@k", "@U", "@u", "@L", "@", "*")

# Each with the name of its token in bashlex's grammar.
RESERVED_WORDS = {
    "!": "BANG",
    "[[": "COND_START",
    "]]": "COND_END",
    "case": "CASE",
    "coproc": "COPROC",
    "do": "DO",
    "done": "DONE",
    "elif": "ELIF",
    "else": "ELSE",
    "esac": "ESAC",
    "fi": "FI",
    "for": "FOR",
    "function": "FUNCTION",
    "if": "IF",
    "in": "IN",
    "select": "SELECT",
    "then": "THEN",
    "time": "TIME",
    "until": "UNTIL",
    "while": "WHILE",
    "{": "LEFT_CURLY",
    "}": "RIGHT_CURLY",
}

# The commands that may have `name=(a b)` among their arguments.
ARRAY_COMMANDS = ("alias", "declare", "eval", "export", "let", "local", "readonly", "typeset")


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def is_descriptor(text: str) -> bool:
    """Whether bash takes `text`, right before `<` or `>`, as part of the redirection."""
    return (is_number(text) and len(text) < 10) or (text[:1] == "{" and text[-1] == "}" and is_name(text[1:-1]))


def bare(word: Word) -> str:
    """The text of a word that has no quotes or expansions, else "". Only such a word can be a keyword."""
    if len(word.parts) == 1 and isinstance(part := word.parts[0], Text) and not part.quoted:
        return part.value
    return ""


def unquoted(word: Word) -> str:
    """The characters of `word` that are outside quotes and expansions."""
    return "".join([part.value for part in word.parts if isinstance(part, Text) and not part.quoted])


def as_arithmetic(parts: list[Part]) -> list[Part]:
    """`parts` as arithmetic source, in which quoting means nothing."""
    return joined([Text(part.value, False) if isinstance(part, Text) else part for part in parts])


def joined(parts: list[Part]) -> list[Part]:
    """`parts`, with neighbouring texts that are quoted alike made one."""
    if len(parts) < 2:
        return parts
    result: list[Part] = []
    run: list[Text] = []
    for part in (*parts, None):
        if run and not (isinstance(part, Text) and part.quoted == run[0].quoted):
            result.append(Text("".join([text.value for text in run]), run[0].quoted))
            run = []
        if isinstance(part, Text):
            run.append(part)
        elif part is not None:
            result.append(part)
    return result

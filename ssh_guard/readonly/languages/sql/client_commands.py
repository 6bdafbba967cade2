"""Commands to the client itself: psql's and mysql's backslash commands, and sqlite3's dot-commands."""

from __future__ import annotations

import re

from ssh_guard.readonly.languages.sql.lexer import Dialect
from ssh_guard.readonly.languages.sql.vocabulary import is_listed
from ssh_guard.readonly.verdict import SECRET, UNKNOWN, WRITE, Objection

# No backquote (a shell command), backslash (the next command) or colon (a variable).
_PSQL_ARGUMENTS = r"[^`\\:]*"
_PSQL_COMMANDS = {
    r"(?:d[A-Za-z]*|l|list|lo_list|z|sf|sv)[+x]{0,2}": _PSQL_ARGUMENTS,
    r"a|t|x|C|f|H|timing|pset|echo|qecho|warn|conninfo|errverbose|q|quit|h|help|\?": _PSQL_ARGUMENTS,
    r"c|connect": r'(?:\s+[\w."-]+){0,2}[\s;]*',
    r"set": r"\s+(?:ON_ERROR_STOP|VERBOSITY|SHOW_CONTEXT|ECHO)\s+\w+\s*",
    r"encoding": r"\s*",
}
_PSQL_SECRETS = r"(?:deu|dRs)[Sx]*\+x?"
# Of the options, only those that shape the output. No SQL can follow, should the shell take the line for SQL.
_SQLITE_ARGUMENTS = r"""(?:[ \t]+(?:--?(?:indent|nosys|wrap|noquote|quote)\b|[^-\s;][^\s;]*))*[\s;]*"""
_HINTS = {
    "postgres": "The `\\d` family, `\\l`, `\\x`, `\\timing` and `\\conninfo` only read. `psql --csv` prints CSV.",
    "mysql": "`\\G` and `status` only read.",
    "sqlite": "`.tables`, `.schema`, `.indexes`, `.dump`, `.headers` and `.mode` only read.",
}


def judge_command(text: str, dialect: Dialect) -> Objection | None:
    """Raises an `Objection` unless the command only reads. Returns one if it shows credentials."""
    name = re.split(r"[\s;]", text[1:], maxsplit=1)[0]
    arguments = text[1 + len(name) :]
    shown = f"the client's command `{text[:80].strip()}`"
    if is_listed(name, "writing_commands", dialect):
        raise Objection(WRITE, f"{shown} writes a file or runs a program", _HINTS.get(dialect, ""))
    if dialect == "postgres":
        shapes = [shape for names, shape in _PSQL_COMMANDS.items() if re.fullmatch(names, name)]
    else:
        shapes = [_SQLITE_ARGUMENTS] if is_listed(name, "commands", dialect) else []
    if not any(re.fullmatch(shape, arguments) for shape in shapes):
        raise Objection(UNKNOWN, f"{shown} is not known to only read", _HINTS.get(dialect, ""))
    if re.fullmatch(_PSQL_SECRETS, name):
        return Objection(SECRET, f"{shown} shows passwords for other servers", "Leave the `+` out.")
    return None

"""The SQL clients: where each takes its statements from, and how its connection is made read-only."""

from __future__ import annotations

import re

from ssh_guard.readonly.argument import HOLE, Argument
from ssh_guard.readonly.call import Call
from ssh_guard.readonly.languages import connections
from ssh_guard.readonly.languages.sql.lexer import Dialect
from ssh_guard.readonly.languages.sql.statements import Statement, read_script
from ssh_guard.readonly.verdict import UNKNOWN, Objection

# For one transaction only. Through a pooler, a setting of the session would stay behind for the application.
_POSTGRES_READ_ONLY = "SET TRANSACTION READ ONLY; "
_CONNECTION_KEYS = re.compile(
    r"host|hostaddr|port|dbname|user|password|service|connect_timeout|application_name|target_session_attrs"
    r"|sslmode|sslrootcert|sslcert|sslkey|gssencmode|channel_binding"
)
# Even with -readonly, sqlite3 leaves -wal and -shm files beside a WAL database that nobody has open, and their owner
# can lock the application out. Such a database (byte 18 is 2) is opened as immutable. $1 is its place in the command.
SQLITE_WITHOUT_NEW_FILES = """\
n=$1; shift; for a do shift; n=$((n-1)); if [ $n = 0 ]; then f=$a; case $f in file:*) f=${f#file:}; f=${f%%[?]*};; esac
f=$(readlink -f -- "$f"); if [ -f "$f" ] && [ ! -e "$f-wal" ]; then case $(od -An -j18 -N1 -tu1 "$f" 2>&1) in *" 2")
a="file:$(printf %s "$f" | sed 's/%/%25/g;s/[?]/%3f/g;s/#/%23/g')?immutable=1";; esac; fi; fi
set -- "$@" "$a"; done; exec "$@"\
"""
_MYSQL_LEADING_OPTIONS = ("--no-defaults", "--defaults-file", "--defaults-extra-file", "--defaults-group-suffix")


def psql(call: Call) -> None:
    postgres_sign_in(call)
    commands = call.values("-c", "--command")
    scripts = [_psql_command(command, call) for command in commands]
    if call.has("-f", "--file") or not (commands or call.has("-l", "--list")):
        if commands:
            raise Objection(UNKNOWN, f"`{call.name}` with both `-c` and `-f` is not judged", call.rule.hint)
        # Each statement goes as a `-c`, so psql neither splits the input itself nor takes a password from it.
        statements = _read(connections.known_input(call), "postgres", call)
        scripts = [[statement] for statement in statements]
        texts = [_POSTGRES_READ_ONLY * statement.runs_query + statement.text for statement in statements]
        call.drop("-f", "--file")
        call.insert(*(word for text in texts or [""] for word in ("-c", text)))
    if any(statement.runs_query for script in scripts for statement in script):
        call.insert("-q")  # Keeps the tag of the added statement out of the output.


def postgres_connection(call: Call) -> None:
    """A database's name can be a connection string, some of whose keys write files or change the server's settings."""
    connections.judge(call)

    def check() -> None:
        for database in (*call.values("-d", "--dbname"), *call.operands[:1]):
            for key in re.findall(r"(?<![^\s?&'])([^\s?&'=]*)\s*=", " ".join(database.candidates())):
                if not _CONNECTION_KEYS.fullmatch(key):
                    reason = f"a connection string with keys other than the address and account is given `{call.name}`"
                    raise Objection(UNKNOWN, reason, "Use `-h`, `-p`, `-U` and `-d`.")

    call.context.inquiry.postpone(check)


def postgres_sign_in(call: Call) -> None:
    """A `*` in .pgpass, a service file and PGPASSWORD each give their password to any host that asks for it."""
    postgres_connection(call)
    connections.keep_password_on_site(call, call.values("-h", "--host"))
    connections.keep_password_on_site(call, [*call.values("-d", "--dbname"), *call.operands[:1]], _hosts_of_database)


def mysql(call: Call) -> None:
    connections.signs_in(call)
    scripts = [call.literal(script, "SQL") for script in call.values("-e", "--execute")]
    if len(scripts) > 1:
        raise Objection(UNKNOWN, f"clients differ on what `{call.name}` does with a second `-e`", "Join them with `;`.")
    if not any(scripts) and any(option.name in ("-p", "--password") and not option.values for option in call.options):
        reason = f"`{call.name} -p` would take the first line of its input as the password"
        raise Objection(UNKNOWN, reason, call.rule.hint)
    _read(scripts[0] if any(scripts) else connections.known_input(call), "mysql", call)
    _add_mysql_options(call, "--init-command=SET SESSION TRANSACTION READ ONLY", "--skip-named-commands")


def mysqldump(call: Call) -> None:
    connections.signs_in(call)
    _add_mysql_options(call, "--single-transaction")  # Without it, the tables are locked.


def sqlite(call: Call) -> None:
    if any(operand.text.startswith("-") for operand in call.operands):
        raise Objection(UNKNOWN, "not every sqlite3 ends its options at `--`", call.rule.hint)
    if call.operands:
        database = call.operands[0]
        call.shows_file(database)
        if not re.fullmatch(r"(?!file:).*|[^?]*(?:[?&](?:mode=ro|immutable=1))*", database.text, re.DOTALL):
            raise Objection(UNKNOWN, f"the parameters in {database.shown} may change how the file is opened")
    for script in (*call.values("-cmd"), *call.operands[1:]):
        text = call.literal(script, "SQL")
        if text.startswith(".") and "\n" in text.strip():
            raise Objection(UNKNOWN, "sqlite3 takes all lines of an argument as one dot-command", call.rule.hint)
        _read(text, "sqlite", call)
    if not call.operands[1:]:
        _read(connections.known_input(call), "sqlite", call)
    call.insert("-readonly")
    if call.operands:
        position = call.arguments.index(call.operands[0]) + 1
        call.run_through(SQLITE_WITHOUT_NEW_FILES, str(position))


def clickhouse(call: Call) -> None:
    connections.signs_in(call)
    for script in call.values("-q", "--query"):
        _read(call.literal(script, "SQL"), "clickhouse", call)
    call.insert("--readonly=1")


def _hosts_of_database(text: str) -> list[str]:
    """The hosts in a connection string, but for a URL's own where its password is written beside it."""
    url = re.match(r"postgres(?:ql)?://(?:([^@/]*)@)?([^/?]*)", text)
    if not url:
        # In a look-ahead, so that a `host='` inside another value hides nothing after it.
        found = re.findall(r"(?s)host(?:addr)?\s*=\s*(?='((?:\\.|[^'\\])*)|((?:\\.|\S)*))", text)
        return [quoted or bare for quoted, bare in found]
    hosts = re.findall(r"host(?:addr)?\s*=([^&]*)", text)
    if not re.fullmatch(f"[^:]*:[^{HOLE}]+", url[1] or "") or "password=" in text:
        hosts.append(url[2])
    return [re.sub("(?i)%2[CF]", lambda code: chr(int(code[0][1:], 16)), host) for host in hosts]


def _psql_command(command: Argument, call: Call) -> list[Statement]:
    script = call.literal(command, "SQL")
    statements = _read(script, "postgres", call)
    if any(not statement.keyword for statement in statements) and statements[0].text.strip() != script.rstrip():
        raise Objection(UNKNOWN, "a backslash command must be all of its `-c`", "Give each command its own `-c`.")
    starts = [statement.start for statement in statements if statement.runs_query]
    pieces = (script[start:end] for start, end in zip([0, *starts], [*starts, len(script)]))
    command.rewrite(_POSTGRES_READ_ONLY.join(pieces))
    return statements


def _add_mysql_options(call: Call, *words: str) -> None:
    """After the options that name option files, which must come first."""
    last = None
    for option in call.options:
        if option.name in (*_MYSQL_LEADING_OPTIONS, "--login-path"):
            last = next((value for value in option.values if value in call.arguments), option.argument)
    call.insert(*words, after=last)


def _read(script: str, dialect: Dialect, call: Call) -> list[Statement]:
    statements = read_script(script, dialect)
    for statement in statements:
        if statement.secret:
            call.record(statement.secret)
    return statements

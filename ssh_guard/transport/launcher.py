r"""The fixed text that a server's login shell is given, and the protocol that it speaks.

The launcher's stdin is never the command's. It carries the client's messages, which are lines of data:

    TAG                           at once; a random word that the command cannot know
    run SECONDS INPUT SUMS [CODE] the go-ahead, after `ready`, with two more lines: the directory and the script
    SIZE                          after each `more`, followed by SIZE bytes of the command's input; 0 ends the input
    stop PID 0 SUMS [CODE]        in place of `run`, with two empty lines: end what is left of that leader's session

Another process of the account can take bytes out of stdin through /proc, though a read cannot put any in. So SUMS holds
the length of each part, and a message that is not whole is dropped.

The end of stdin means that the client is gone: nothing starts, and what has started is stopped. The launcher answers
with events, which are lines that start with TAG and may stand anywhere in the command's output:

    ready SHELL PID               on both streams; what came before is the noise of start-up files. It starts with
                                  GREETING instead: sshd takes no input yet, so TAG would cost a fourth round trip
    started, no-directory         the script is about to run, or cannot
    more                          send input; taking turns keeps `head` from reading past a frame
    tick                          fails to arrive, and so stops the command, once the client is gone
    exit STATUS                   on both streams, so that each is known to be whole
    stopping                      the answer to `stop`

CODE extends the launcher, by redefining `sg_take` and the hook `sg_on`; see `sudo_launcher`. On a locked server
`ssh_guard.enforce.protocol` answers in the launcher's place.

On a terminal there is one stream, and stdin has no end: `ready` has a third word, TAG follows it, and the line `stop`
or a hang-up means that the client is gone.

To pass through bash, zsh, fish and tcsh alike, the text is single-quoted and holds no quote of that kind, backslash or
newline, and `!` only before a space. It must also run in dash, busybox and bash 3.2.
"""

from __future__ import annotations

import os

from ssh_guard.transport.errors import TransportError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Leaves behind all that could make bash run other code, or read the script in another way. The supervisor moves from
# the arguments to the environment so that it does not fill the output of `ps`.
_BOOT = (
    "case ${BASH_VERSION-} in ?*) set +aeuvx; export -n SHELLOPTS BASHOPTS; unset -f $(compgen -A function);; "
    "*) unset SHELLOPTS BASHOPTS;; esac; "
    "unset BASH_COMPAT BASH_ENV CDPATH ENV GLOBIGNORE POSIXLY_CORRECT; "
    # At a lower level, a `bash -c` in the script would take itself for a remote shell and read ~/.bashrc.
    'export sg_main="$1" SHLVL=2; '
    'command -v bash >/dev/null && exec bash --norc -p -O extglob -c "$2" bash; exec /bin/sh -c "$2" sh'
)

_ENVIRONMENT = (
    "unset CLICOLOR_FORCE FORCE_COLOR GREP_OPTIONS SSH_ORIGINAL_COMMAND; "
    "export PAGER=cat GIT_PAGER=cat MANPAGER=cat SYSTEMD_PAGER= AWS_PAGER= TERM=dumb NO_COLOR=1 SYSTEMD_COLORS=0 "
    "GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0 PATH; "
    "for sg_word in /usr/local/sbin /usr/sbin /sbin; do "
    "case :$PATH: in *:$sg_word:*) ;; *) PATH=$PATH:$sg_word;; esac; done; "
)

_FUNCTIONS = (
    "sg_on() { :; }; sg_take() { head -c $1; }; "
    "sg_tree() { for sg_word in $(pgrep -P $1); do echo $sg_word; sg_tree $sg_word; done; }; "
    # The group needs no pgrep. The session and the tree catch those that left it, as `timeout` does. The leader goes
    # first, or it would report an exit. KILL comes from a new process, which is not in the list that it works through.
    'sg_stop() { trap "" HUP PIPE TERM; exec 4>&-; sg_all="$(sg_tree $1) $(pgrep -s $1)"; sg_on stop $1; '
    "kill -TERM $1 -$1 $sg_all; sg_on term $1; sleep 1; (kill -KILL $1 $sg_all -$1); }; "
    "sg_time() { exec >/dev/null 4>&-; "
    "while [ $sg_number -gt 0 ] && sleep 1; do sg_number=$((sg_number - 1)); done; sg_stop $$; }; "
    # Unread input can hide the end of stdin. sshd then still closes stdout, though not stderr.
    'sg_tick() { trap "" PIPE; exec 4>&-; while sleep 1 >/dev/null && echo "$sg_tag tick"; do :; done; '
    "exec >/dev/null; sg_stop $$; }; "
    # Input that is cut short must not look complete, so this holds the pipe open until the command is dead.
    'sg_feed() { trap "" TERM; trap : PIPE; while echo "$sg_tag more" >&4 && read -r sg_word; do '
    "[ $sg_word = 0 ] && return; sg_take $sg_word || { [ $? -gt 128 ] && return; break; }; done; sg_stop $$; }; "
)

# Not a function, since bash would then sign its error messages with another name.
_RUN = (
    '{ (set -- "$sg_script"; unset -f sg_on sg_take sg_tree sg_stop sg_time sg_tick sg_feed; '
    "unset sg_tag sg_verb sg_number sg_input sg_directory sg_script sg_word sg_watchers; "
    'eval "set --; $1") 2>&4 3<&- 4>&-; sg_word="$sg_tag exit $?"; echo "$sg_word"; echo "$sg_word" >&4; }'
)

# Raw, so that nothing is echoed or translated. From a terminal, bash's `read` would take more than its line.
_TERMINAL = (
    'stty raw -echo -iexten rows 50 cols 200 2>&4 || exit 125; trap "" HUP; sg_word="$sg_word terminal"; '
    'case $0 in bash) eval "exec < <(exec cat /dev/tty 4>&-)";; esac; '
)

_SUPERVISOR = (
    'unset sg_main; exec 4>&2 2>/dev/null; sg_tag=ssh-guard; sg_word="<$sg_tag> ready $0 $$"; '
    f'if [ -t 1 ]; then {_TERMINAL}else echo "$sg_word"; fi; echo "$sg_word" >&4; exec 3<&0; '
    f"{_ENVIRONMENT}{_FUNCTIONS}"
    "read -r sg_tag && read -r sg_verb sg_number sg_input sg_sums sg_word && "
    "IFS= read -r sg_directory && IFS= read -r sg_script && "
    '[ "$sg_sums" = ${#sg_verb}.${#sg_number}.${#sg_word}.${#sg_directory}.${#sg_script} ] || exit 125; '
    'unset sg_sums; eval "$sg_word"; '
    'case $sg_verb in stop) echo "$sg_tag stopping" >&4; sg_stop $sg_number >/dev/null; exit;; esac; '
    'case $0 in bash) set +p; printf -v sg_directory %b "$sg_directory"; printf -v sg_script %b "$sg_script";; '
    '*) sg_directory=$(printf %b "$sg_directory"); sg_script=$(printf %b "$sg_script");; esac; '
    'case $sg_directory in "~" | "~/"*) sg_directory=$HOME${sg_directory#?};; esac; '
    '[ -z "$sg_directory" ] || cd "$sg_directory" || { echo "$sg_tag no-directory" >&4; exit 125; }; '
    'sg_on start; echo "$sg_tag started" >&4; if [ -t 1 ]; then exec <&1; else exec </dev/null; fi; '
    "case $0.$sg_input in "
    "bash.0) { read -t $sg_number sg_word; sg_stop $$; } <&3 >/dev/null 4>&- & sg_watchers=$! ;; "
    "*.0) { read sg_word; sg_stop $$; } <&3 >/dev/null 4>&- & sg_word=$! ; "
    'sg_time & sg_watchers="$sg_word $! ";; '
    '*) sg_tick & sg_word=$! ; sg_time & sg_watchers="$sg_word $! ";; esac; '
    f"case $sg_input in 0) {_RUN};; *) sg_feed <&3 | {_RUN};; esac; "
    "sg_on end; kill -KILL $sg_watchers; exit 0"
)

# It changes with the protocol, not with the text: a locked server knows the launcher by it.
PROTOCOL = "ssh-guard-1"
LAUNCHER = f"""exec /bin/sh -c '{_BOOT}' {PROTOCOL} '{_SUPERVISOR}' 'eval "$sg_main"'"""

# Text never holds a record separator, so no part of a line of text is held back as the possible start of an event.
_TAG_START = b"\x1e"
# Put together on the server, so that a start-up file which echoes the launcher does not print it.
GREETING = b"<ssh-guard>"
# Ends the tag of a session that will probably bring a query. A locked server then loads sqlglot while the client does.
QUERY_COMING = b"-query"
_LONGEST_DEADLINE_SECONDS = 10**8


def new_tag() -> bytes:
    return _TAG_START + os.urandom(12).hex().encode()


def run_message(script: str, directory: str | None, seconds: float, has_input: bool, code: bytes = b"") -> bytes:
    if directory and directory != "~" and not directory.startswith(("/", "~/")):
        directory = "./" + directory  # To `cd`, a leading dash is an option.
    # The server's deadline comes after ours: it is for when we can no longer act.
    whole_seconds = int(min(seconds, _LONGEST_DEADLINE_SECONDS)) + 2
    return _message(b"run", whole_seconds, has_input, code, _one_line(directory or ""), _one_line(script))


def with_extra_path(script: str, directories: str) -> str:
    """They come last, so that none hides a program of the system's, and the launcher's own programs never see them.

    One that is missing, or that everyone may write to, is left out. The script keeps its line numbers.
    """
    quoted = (each.replace("'", "'\\''") for each in directories.split(":"))
    words = " ".join(f"\"$HOME\"'{each[1:]}'" if each.startswith("~/") else f"'{each}'" for each in quoted)
    return (
        f'for sg_word in {words}; do case $(ls -dlL "$sg_word" 2>/dev/null) in '
        f"d???????-*) PATH=$PATH:$sg_word;; esac; done; unset sg_word; {script}"
    )


def stop_message(leader: int, code: bytes = b"") -> bytes:
    return _message(b"stop", leader, False, code, b"", b"")


def input_message(data: bytes) -> bytes:
    return b"%d\n%b" % (len(data), data)


def _message(verb: bytes, number: int, has_input: bool, code: bytes, directory: bytes, script: bytes) -> bytes:
    sums = sums_of(verb, b"%d" % number, code, directory, script)
    return b"%b %d %d %b %b\n%b\n%b\n" % (verb, number, has_input, sums, code, directory, script)


def sums_of(*parts: bytes) -> bytes:
    return b".".join(b"%d" % len(part) for part in parts)


def text_of(line: bytes) -> str:
    """The reverse of `_one_line`. Raises `ValueError`."""
    pieces = []
    for piece in line.split(b"\\\\"):
        first, *escaped = piece.split(b"\\0")
        pieces.append(first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in escaped))
    return b"\\".join(pieces).decode(errors="surrogateescape")


def _one_line(text: str) -> bytes:
    """Printable ASCII for `printf %b`, which `read` takes whole in any locale."""
    if "\0" in text:
        raise TransportError("config", "a shell cannot be given a NUL character")
    if text.isascii() and text.isprintable():
        return text.replace("\\", "\\\\").encode()
    escapes = {byte: f"\\0{byte:03o}" for byte in (*range(32), ord("\\"), *range(127, 256))}
    return text.encode(errors="surrogateescape").decode("latin-1").translate(escapes).encode()


class StreamReader:
    """Parts one stream into start-up noise, the launcher's events and the command's output, however it is chunked."""

    __slots__ = ("_held", "_marker", "_tag", "events", "noise", "sink")

    NOISE_KEPT = 4096

    def __init__(self, tag: bytes) -> None:
        self._tag = tag
        self._marker = GREETING
        self._held = b""
        self.events: dict[bytes, list[bytes]] = {}
        self.noise = b""
        self.sink: Callable[[bytes], object] | None = None

    def feed(self, chunk: bytes) -> None:
        data, self._held = self._held + chunk, b""
        while self._marker[:1] in data:
            start = data.find(self._marker)
            end = data.find(b"\n", start) if start >= 0 else -1
            if end < 0:
                if start < 0:
                    start = data.rfind(self._marker[:1], -len(self._marker))
                if start >= 0 and self._marker.startswith(data[start : start + len(self._marker)]):
                    data, self._held = data[:start], data[start:]
                break
            self._deliver(data[:start])
            name, *words = data[start + len(self._marker) : end].split() or [b""]
            self.events[name] = words
            if name == b"ready":
                self._marker = self._tag
            data = data[end + 1 :]
        self._deliver(data)

    def flush(self) -> None:
        held, self._held = self._held, b""
        if not held.startswith(self._marker):
            self._deliver(held)

    def _deliver(self, data: bytes) -> None:
        if not data:
            return
        if self.sink is not None and b"ready" in self.events:
            self.sink(data)
        else:
            self.noise = (self.noise + data)[-self.NOISE_KEPT :]

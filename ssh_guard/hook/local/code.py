"""Code in another language that names a protected file. Its strings are read; what it does with them is a guess."""

from __future__ import annotations

import os

from ssh_guard.config.protected import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ssh_guard.hook.call import Call

_CHANGES = (
    *(
        f"{before}'{mode}'"
        for before in (",", "=", "(")
        for mode in ("w", "wb", "wt", "w+", "a", "ab", "r+", ">", ">>")
    ),
    *("write_text", "write_bytes", "writeFile", "writeTextFile", "appendFile", "WriteStream", "File.write"),
    *("unlink", "remove(", "rename", "os.replace", "chmod", "truncate", "rmtree", "rmSync", "rm(", "rm_rf", "delete("),
    *("shutil.", "copyFile", "cpSync", "symlink", "touch(", "put_contents", "O_WRONLY", "inplace"),
)
_REMOVALS = ("rmtree(", "rmSync(", ".rm(", "rename(", "renameSync(", "move(", "rm_rf(")
_READERS = ("readFileSync(", "readFile(", "require(", "File.read(", "exists(", "existsSync(", "isfile(")
_ONLY_ASKS = ("exists(", "existsSync(", "isfile(", "stat(", "statSync(", "getsize(", "print(", "log(")
_LONGEST_NAME = 300


def judge(call: Call, text: str) -> None:
    watch, scope = call.walker.watch, call.scope
    plain = text.replace('"', "'").replace("`", "'")
    dense = plain.replace(" ", "")
    may_change = any(sign in dense for sign in _CHANGES)
    for before, name, after in _strings(plain.split("'")):
        if name.startswith(("~/", "$HOME/")) or "home" in before[-24:].lower():
            name = os.path.join(os.path.expanduser("~"), name.removeprefix("~").removeprefix("$HOME").lstrip("/"))
        elif call.walker.scripts and before.endswith(("/", "+", ",")):
            continue  # Under some other directory, as in a test's scratch space.
        if before.endswith(_ONLY_ASKS):
            continue
        watch.read([name], scope)
        if name.rstrip("/").endswith("hosts") and ("open(" in dense or "read_" in dense or "readFile" in dense):
            for path in watch.paths([name], scope):
                found = watch.protected.from_changing(path)
                if found and found[1] is HOSTS:
                    watch.read([f"{path}/*"], scope)
        only_reads = (
            before.endswith(_READERS)
            or after.startswith(").read")
            or (before.endswith("open(") and (after.startswith((")", ",encoding")) or after == ",r"))
        )
        if before.endswith(">") or (may_change and not only_reads):
            watch.change([name], scope, whole_tree=before.endswith(_REMOVALS))


def _strings(pieces: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each piece between two quotes, with the code on either side. Those that are joined as a path come joined too.

    Code between two strings comes as well, so an apostrophe in a comment upsets nothing: it names no file.
    """
    for index in range(1, len(pieces) - 1):
        name, end = pieces[index], index
        if not 0 < len(name) < _LONGEST_NAME or "(" in name or "\n" in name or not name.strip(" ,:=+"):
            continue
        before = pieces[index - 1][-80:].replace(" ", "")
        while True:
            after = pieces[end + 1][:80].replace(" ", "")
            mode = pieces[end + 2].rstrip("bt") if after == "," and end + 2 < len(pieces) else ""
            yield before, name, ",r" if mode == "r" else after
            if after not in (",", "/", ")/", "+") or end + 3 >= len(pieces) or end > index + 8:
                break
            end += 2
            name += pieces[end] if after == "+" else f"/{pieces[end]}"

"""Which protected files a `find` would hand to each of its actions."""

from __future__ import annotations

import os

from ssh_guard.config.protected import files_under
from ssh_guard.hook.local.globs import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.call import Call

_STARTERS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTERS = ("-print", "-print0")
_SETTINGS = ("-depth", "-xdev", "-mount", "-follow", "-noleaf", "-true", "-ls", "-daystart")
_PLAIN_TESTS = ("-false", "-readable", "-writable", "-executable", "-nouser", "-nogroup", "-quit")


def follow(call: Call) -> list[str]:
    """Judge `-delete` and `-exec` on each such file, and give the names of those that it would print."""
    watch = call.walker.watch
    words = call.arguments[call.arguments[:1] in (["-L"], ["-H"], ["-P"]) :]
    start = next((index for index, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    printed = []
    for name in words[:start] or ["."]:
        for root in watch.paths([name], call.scope):
            is_inside = watch.protected.from_changing(root) is not None
            places = [root] if is_inside else [path for path, _ in watch.protected.places_under(root)]
            files = [path for path, _ in watch.protected.secrets_under(root)] + places
            # The guard's own program has thousands of files, and its directory stands for them.
            files += [file for place in places if place.rstrip("/").endswith("/hosts") for file in files_under(place)]
            visits = _Visits(call, words[start:], root, root if "*" in name else name, is_inside)
            for path in files:
                visits.descend(path)
            printed += visits.printed
    return printed


class _Visits:
    """Runs the expression. A test that is not read here, such as -mtime, holds only if the search began inside."""

    def __init__(self, call: Call, words: list[str], root: str, root_name: str, is_inside: bool) -> None:
        self.call, self.words, self.root, self.root_name, self.is_inside = call, words, root, root_name, is_inside
        self.printed: list[str] = []
        self.pruned: dict[str, bool] = {}
        self.path = self.name = ""
        self.position = 0

    def descend(self, path: str) -> None:
        parts = [part for part in os.path.relpath(path, self.root).split("/") if part != "."]
        for depth in range(min(len(parts), self._number("-maxdepth", len(parts))) + 1):
            self.path = os.path.join(self.root, *parts[:depth])
            if self.path not in self.pruned:
                self.pruned[self.path] = False
                self.name, self.position = os.path.join(self.root_name, *parts[:depth]), 0
                is_live = depth >= self._number("-mindepth", 0)
                if self._either(is_live) and is_live and {*_STARTERS, *_PRINTERS, "-delete"}.isdisjoint(self.words):
                    self._print()
            if self.pruned[self.path]:
                return

    def _number(self, option: str, default: int) -> int:
        value = "".join(self.words[self.words.index(option) + 1 :][:1]) if option in self.words else ""
        return int(value) if value.isdecimal() else default

    def _peek(self) -> str:
        return self.words[self.position] if self.position < len(self.words) else ")"

    def _take(self) -> str:
        word = self._peek()
        self.position += 1
        return word

    def _either(self, is_live: bool) -> bool:
        holds = self._all(is_live)
        while self._peek() in ("-o", "-or"):
            self._take()
            holds = self._all(is_live and not holds) or holds
        return holds

    def _all(self, is_live: bool) -> bool:
        holds = True
        while self._peek() not in ("-o", "-or", ")"):
            holds = self._one(is_live and holds) and holds
        return holds

    def _one(self, is_live: bool) -> bool:
        word = self._take()
        if word in ("!", "-not"):
            return not self._one(is_live)
        if word == "(":
            holds = self._either(is_live)
            self._take()
            return holds
        if word in (*_STARTERS, *_PRINTERS, "-delete", "-prune"):
            command = []
            while word in _STARTERS and self.position < len(self.words) and (part := self._take()) not in (";", "+"):
                command.append(part)
            if is_live:
                self._act(word, command)
            return True
        return word in ("-a", "-and", *_SETTINGS) or self._test(word)

    def _test(self, word: str) -> bool:
        if word == "-empty":
            return os.path.isfile(self.path) and not os.path.getsize(self.path)
        value = "" if word in _PLAIN_TESTS else self._take()
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            text = os.path.basename(self.name) if word in ("-name", "-iname") else self.name
            return matches(value.lower(), text.lower()) if word.startswith("-i") else matches(value, text)
        if word == "-type":
            return ("l" if os.path.islink(self.path) else "d" if os.path.isdir(self.path) else "f") in value
        return word in ("-maxdepth", "-mindepth", "-printf") or self.is_inside

    def _act(self, action: str, command: list[str]) -> None:
        watch = self.call.walker.watch
        if action == "-prune":
            self.pruned[self.path] = True
        elif action == "-delete":
            watch.change([self.path], self.call.scope)
        elif action in _PRINTERS:
            self._print()
        else:
            watch.found.add(os.path.normpath(self.path))
            self.call.run([word.replace("{}", self.name) for word in command])

    def _print(self) -> None:
        self.call.walker.watch.found.add(os.path.normpath(self.path))
        self.printed.append(self.name)

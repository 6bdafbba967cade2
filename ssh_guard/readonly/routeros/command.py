"""One RouterOS command. A read is written out anew, with every word in full, so the device has nothing to complete."""

from __future__ import annotations

import re

from ssh_guard.readonly.routeros.rules import Rules, completions
from ssh_guard.readonly.verdict import SECRET, UNKNOWN, WRITE, Objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.readonly.verdict import Verdict

# In a string, only `$` starts code. A bare value never starts as a command does, with `/` or with `:` and a letter.
_VALUE = r'(?:"(?:[^"\\$]|\\["\\$])*"|(?:[\w*]|::)[\w.:/*@,+-]*)'
_NAME = r"\.?[a-z][a-z0-9.-]*"
_ARGUMENT = re.compile(rf"(?:(?P<name>{_NAME})=)?(?P<value>{_VALUE}|\.id[\w,-]*)(?: +|$)", re.ASCII)
_CONDITION = re.compile(
    rf"(?P<open>(?:[!(] *)*)(?P<name>{_NAME}|[\d:][\w.:/]*(?= +in ))"
    rf"(?: *(?P<operator>!=|<=|>=|[=~<>]|(?<= )in(?= )) *(?P<value>{_VALUE}))?"
    r"(?P<close>(?: *\))*)(?: *(?P<joiner>&&|\|\||(?<= )(?:and|or)(?= )) *(?!$)| +|$)",
    re.ASCII,
)
_PATH_WORD = re.compile(r"[ /]*([a-z0-9-]+)(?=[ /]|$) *")
_JOINERS = {"&&": "and", "||": "or"}
_READS = {"print": "print", "get": "get", "export": "export", "monitor": "monitor", "monitor-traffic": "monitor"}
_ONE_COMMAND = "Send one print, get, export or `monitor … once` a call, and filter with `where`."
_EFFECTS: dict[str, tuple[Verdict, str]] = {
    "file": (WRITE, "writes a file on the device"),
    "append": (WRITE, "writes a file on the device"),
    "show-sensitive": (SECRET, "shows credentials"),
    "do": (UNKNOWN, "runs a script"),
    **dict.fromkeys(("follow", "follow-only", "follow-strict", "interval", "duration"), (UNKNOWN, "keeps running")),
}


class Command:
    """`verb` is as typed unless it is a known one, and "" if the text only enters a menu. `rest` follows it."""

    __slots__ = ("_rules", "menu", "rest", "secret", "verb")

    def __init__(self, text: str, rules: Rules, start: list[str] | None = None) -> None:
        self._rules = rules
        self.menu = [] if text.startswith("/") else list(start or ())
        self.verb = ""
        self.secret: Objection | None = None
        position = 0
        while not self.verb and (found := _PATH_WORD.match(text, position)):
            position = found.end()
            menus = rules.menus_in(self.menu)
            choices = completions(found[1], (*menus, *_READS, *rules.words("writes")))
            # People write `/sys res pr`. A wrong guess still only reads, since a read is sent in full words.
            usual = [verb for verb in ("print", "export", "monitor") if verb in choices and len(found[1]) > 1]
            inner = [choice for choice in choices if choice in menus and text[position:]]
            word = next((likely[0] for likely in (usual[:1], choices, inner) if len(likely) == 1), found[1])
            if word in menus:
                self.menu.append(word)
            else:
                self.verb = word
        self.rest = text[position:]

    @property
    def name(self) -> str:
        return "/" + " ".join(filter(None, (*self.menu, self.verb)))

    def as_read(self) -> str:
        """The text to send. Raises an `Objection` unless it only reads; one about credentials is left in `secret`."""
        if self.verb in self._rules.words("writes"):
            raise Objection(WRITE, f"`{self.name}` changes the device")
        if self.verb not in _READS or (not self.menu and self.verb != "export"):
            raise Objection(UNKNOWN, f"`{self.name[:80]}` is not known to only read", _ONE_COMMAND)
        kind = _READS[self.verb]
        words = self._arguments(kind)
        if kind == "monitor" and "once" not in words:
            raise Objection(UNKNOWN, f"`{self.name}` keeps running", "Add `once`.")
        if kind == "export" and not (self.secret or "hide-sensitive" in words):
            words.append("hide-sensitive")  # Version 6 shows everything unless it is told.
        if kind in ("print", "get"):
            self._check_shown(kind, words)
        text = " ".join((self.name, *words))
        return f":put [{text}]" if kind == "get" else text  # By itself, `get` prints nothing.

    def _arguments(self, kind: str) -> list[str]:
        words: list[str] = []
        position = operands = 0
        while position < len(self.rest):
            found = _ARGUMENT.match(self.rest, position)
            if found is None:
                raise self._not_understood(position)
            position = found.end()
            name, value = found["name"], found["value"]
            known = [word.rstrip("=") for word in self._rules.words(kind) if word.endswith("=") == bool(name)]
            choices = completions(name or value, (*known, *_EFFECTS))
            is_operand = not name and operands < {"get": 2, "monitor": 1}.get(kind, 0)
            if len(choices) == 1 and choices[0] in known and not (is_operand and len(value) < 2):
                words.append(f"{choices[0]}={value}" if name else choices[0])
                if words[-1] == "where":
                    return [*words, self._conditions(position)]
            elif is_operand and not completions(value, _EFFECTS):
                operands += 1
                words.append(value)
            elif (effect := self._heed(name or value)) is None:
                reason = f"`{(name or value)[:80]}` is not a word with which `{self.name}` is known to only read"
                raise Objection(UNKNOWN, reason, f"It may have: {', '.join(self._rules.words(kind))}.")
            else:
                words.append(effect)
        return words

    def _heed(self, word: str) -> str | None:
        """Raise if the word may have an effect. One that only shows credentials is returned in full."""
        for name in completions(word, _EFFECTS):
            verdict, effect = _EFFECTS[name]
            objection = Objection(verdict, f"`{name}` makes `{self.name}` one that {effect}", f"Leave `{name}` out.")
            if verdict != SECRET:
                raise objection
            self.secret = objection
            return name
        return None

    def _conditions(self, position: int) -> str:
        pieces = []
        depth = 0
        while position < len(self.rest):
            found = _CONDITION.match(self.rest, position)
            if found is None or (depth := depth + found["open"].count("(") - found["close"].count(")")) < 0:
                raise self._not_understood(position)
            position = found.end()
            name, operator = found["name"], found["operator"]
            if name != "interval":
                self._heed(name)
            # Asking which items match gives a credential away as surely as printing it.
            if self._rules.holds_credentials(self.menu):
                if not operator and completions(name, self._rules.words("print")):
                    self._check_properties([""])  # The device might take it for `detail` or its kin.
                self._check_properties([name, found["value"] or "name"] if operator == "in" else [name])
            test = (
                f"{name} in {found['value']}" if operator == "in" else f"{name}{operator or ''}{found['value'] or ''}"
            )
            pieces.append(found["open"].replace(" ", "") + test + found["close"].replace(" ", ""))
            pieces += [_JOINERS.get(found["joiner"], found["joiner"])] if found["joiner"] else []
        if depth or not pieces:
            raise self._not_understood(position)
        return " ".join(pieces)

    def _check_shown(self, kind: str, words: list[str]) -> None:
        if not self._rules.holds_credentials(self.menu) or "count-only" in words:
            return
        named = [word.partition("=")[2] for word in words if word.startswith(("proplist=", "value-name="))]
        if kind == "get" and not named and len(words) == 2:
            named = words[1:]
        if self.menu == ["file"] and kind == "print" and {*words[:1]} <= {"where"}:
            return  # The plain listing has no contents.
        properties = ",".join(named).replace('"', "").split(",")
        # The name of an SNMP community is its password, and a variable's value may be anyone's.
        self._check_properties([""] if self.menu[-1] in ("community", "envs", "environment") else properties)

    def _check_properties(self, names: list[str]) -> None:
        if any(map(self._rules.is_sensitive, names)):
            hint = "`export` in that menu hides them, and `print proplist=name,disabled` shows only what you name."
            self.secret = Objection(SECRET, f"`{self.name}` may show credentials", hint)

    def _not_understood(self, position: int) -> Objection:
        shown = self.rest[position : position + 80] or "where"
        return Objection(UNKNOWN, f"`{shown}` after `{self.name}` is not known to only read", _ONE_COMMAND)

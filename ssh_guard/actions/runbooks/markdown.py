"""A runbook in Markdown, read into the table that its JSON form would be."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A(\s*)---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_STEP_LANGUAGES = ("sh", "bash", "shell", "routeros")
# A reader would take these for steps, so to pass over them would skip one in silence.
_LIKE_STEPS = ("", "console", "shell-session", "shellsession", "sh-session", "zsh", "fish", "ksh", "rsc", "confirm")


class _Loader(yaml.BaseLoader):
    """Every value stays text, so `1.10`, `0755` and `no` mean what was typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return without_repeats(self.construct_pairs(node, deep))


def without_repeats(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise ValueError("a key must be text; put a value that starts with { or [ in single quotes")
        if key in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def read(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    table: Any = {}
    if found := _FRONT_MATTER.match(text):
        table = _front_matter("\n" * (found[1].count("\n") + 1) + found[2]) or {}
        text = "\n" * found[0].count("\n") + text[found.end() :]
    elif text.lstrip().startswith("---"):
        raise ValueError("the front matter needs a line of just --- before it, and one after it")
    elif re.search(r"^\s*---[ \t]*\n(?:description|hosts?|params):", text, re.MULTILINE):
        raise ValueError("the front matter must be the first thing in the file")
    if not isinstance(table, dict) or "steps" in table:
        raise ValueError("the front matter must be lines such as `host: web`; the steps follow it, in fences")
    return table | {"steps": _steps(text)}


def _front_matter(text: str) -> object:
    if found := re.search("(?:^ *|:)\u00a0", text, re.MULTILINE):
        line = text.count("\n", 0, found.end()) + 1
        raise ValueError(f"line {line}: the front matter holds a no-break space, as pasted text often does")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put a pattern, or a value with a colon, in single quotes"
        raise ValueError(f"line {line}: {error.problem}. {advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ValueError(f"line {line}: the front matter holds a control character") from None


def _steps(text: str) -> list[dict[str, Any]]:
    steps = []
    heading = ""
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    for index, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        if token.type == "heading_open":
            heading = tokens[index + 1].content
        elif token.type in ("code_block", "html_block") and "```" in token.content and "<!--" not in token.content:
            raise ValueError(f"line {first + 1}: Markdown sees no fence here; unindent it, after an empty line")
        elif token.type == "fence":
            language, *words = token.info.lower().replace(",", " ").split() or [""]
            is_open = end - first - len(token.content.removesuffix("\n").split("\n") if token.content else ()) < 2
            if is_open or re.search(rf"^\s*{token.markup}\w", token.content, re.MULTILINE):
                raise ValueError(f"line {first + 1}: this fence is not closed")
            if language in _LIKE_STEPS:
                raise ValueError(f"line {first + 1}: label this fence `sh` if it is a step, and `text` if it is not")
            if language in _STEP_LANGUAGES:
                options = {name: value or "yes" for name, _, value in (word.partition("=") for word in words)}
                if unknown := options.keys() - {"confirm", "timeout"}:
                    raise ValueError(f"line {first + 1}: a step takes confirm and timeout=SECONDS, not {min(unknown)}")
                steps.append({"name": heading, "run": token.content, **options})
    return steps

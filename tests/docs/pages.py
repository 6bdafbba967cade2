"""The manual's pages, and the examples in them."""

from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt

from tests.support.installed import REPOSITORY

PAGES = sorted(
    str(path.relative_to(REPOSITORY))
    for pattern in ("*.md", "docs/*.md", "hooks/skills/*/SKILL.md")
    for path in REPOSITORY.glob(pattern)
)


@dataclass
class Example:
    """A command, with the output that the page shows for it if any; or a whole block in another language."""

    line: int
    language: str
    text: str
    output: str | None = None


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((REPOSITORY / page).read_text())


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def examples(page):
    found = []
    for fence in (token for token in tokens(page) if token.type == "fence"):
        start = fence.map[0] + 1
        if fence.info not in ("sh", "console"):
            found.append(Example(start, fence.info, fence.content))
            continue
        for number, line in enumerate(fence.content.splitlines(), start + 1):
            if fence.info == "sh":
                found.append(Example(number, "sh", line))
            elif line.startswith("$ "):
                found.append(Example(number, "sh", line[2:], ""))
            else:
                found[-1].output += line + "\n"
    return found

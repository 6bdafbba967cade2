import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, REPOSITORY, inline, tokens


def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            found.add(next(each for each in (anchor, *(f"{anchor}-{n}" for n in range(1, 99))) if each not in found))
    return found


def links(page):
    """The file and the anchor of each relative link."""
    for token in inline(page, "link_open", "image"):
        address = urlsplit(token.attrs.get("href") or token.attrs["src"])
        if not address.scheme:
            path = REPOSITORY / page
            yield (path.parent / unquote(address.path)).resolve() if address.path else path, address.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not (path.exists() and path.is_relative_to(REPOSITORY)) or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(REPOSITORY.glob("docs/*.md")) - {path for path, _ in links("README.md")} == set()

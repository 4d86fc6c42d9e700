"""The manual, read from the same Markdown files as in the repository, with its contents and a search."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from functools import cache
from html import escape, unescape
from itertools import groupby
from typing import NamedTuple

import panel as pn
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from lab import manual
from lab.analysis.findings import plural
from lab.dashboard.state import State
from lab.dashboard.widgets.document import SEARCH, Document
from lab.dashboard.widgets.parts import column, follow, manual_address

_MOST_RESULTS, _EXCERPT = 30, 240


class Section(NamedTuple):
    page: str
    level: int
    anchor: str
    title: str
    text: str


@cache
def _pages() -> dict[str, manual.Page]:
    return {page.path.stem: page for page in manual.pages() if page.path.parent.name == "docs"}


def _link(place: str, markup: str, attributes: str = "") -> str:
    return f'<a href="{escape(manual_address(place))}"{attributes}>{markup}</a>'


@cache
def _marked_up(name: str) -> str:
    return str(MarkdownIt().enable("table").use(anchors_plugin, max_level=6).render(_pages()[name].text))


@cache
def rendered(name: str) -> str:
    def link(found: re.Match[str]) -> str:
        """A link to a file of the repository that is no page of the manual becomes plain text."""
        target = found[1]
        if target.startswith("http"):
            return f'<a href="{target}" target="_blank" rel="noreferrer">{found[2]}</a>'
        file, mark, anchor = target.partition("#")
        page = file.removesuffix(".md") or name
        return _link(page + mark + anchor, found[2]) if page in _pages() else found[2]

    def image(found: re.Match[str]) -> str:
        content = (manual.ROOT / _pages()[name].path.parent / found[1]).read_bytes()
        return f'src="data:image/png;base64,{base64.b64encode(content).decode()}"'

    markup = re.sub(r'<a href="([^"]*)">(.*?)</a>', link, _marked_up(name), flags=re.DOTALL)
    markup = re.sub(r'src="(images/[\w-]+\.png)"', image, markup)
    return markup.replace("<table>", "<div class='scroll' tabindex='0'><table>").replace("</table>", "</table></div>")


@cache
def _sections(name: str) -> list[Section]:
    def text(markup: str) -> str:
        return " ".join(unescape(re.sub("<.*?>", "", markup)).split())

    found = re.findall(r'<h(\d) id="(.*?)">(.*?)</h\d>(.*?)(?=<h\d |\Z)', _marked_up(name), re.DOTALL)
    return [Section(name, int(level), anchor, text(title), text(body)) for level, anchor, title, body in found]


def _contents(current: str) -> Iterator[str]:
    """Every page, and the headings of the current one."""
    for part, pages in groupby(_pages().items(), lambda entry: entry[1].part):
        yield f"<b>{escape(part)}</b><ul>"
        for name, page in pages:
            own = [section for section in _sections(name) if section.level == 2] if name == current else []
            headings = "".join(f"<li>{_link(f'{name}#{s.anchor}', escape(s.title))}</li>" for s in own)
            title = _link(name, escape(page.title), ' aria-current="page"' if name == current else "")
            yield f"<li>{title}{headings and f'<ul>{headings}</ul>'}</li>"
        yield "</ul>"


def _words(query: str) -> list[str]:
    return query.lower().replace('"', " ").split()


def search(query: str) -> list[Section]:
    """The sections that hold every word. A match in a heading counts most, and then one of the whole phrase."""
    words = _words(query)

    def weight(section: Section) -> tuple[int, bool, int]:
        title, text = section.title.lower(), section.text.lower()
        return sum(word in title for word in words), " ".join(words) in text, sum(map(text.count, words))

    every = (section for name in _pages() for section in _sections(name))
    found = [s for s in every if words and all(word in f"{s.title} {s.text}".lower() for word in words)]
    return sorted(found, key=weight, reverse=True)


def _results(query: str) -> Iterator[str]:
    found = search(query)
    yield "<h1>Search</h1>"
    advice = f" These are the first {_MOST_RESULTS}." if len(found) > _MOST_RESULTS else ""
    advice = advice if found else " Try fewer words, or the start of a word."
    yield f"<p role='status'>“{escape(query)}” is in {plural(len(found), 'section')}.{advice}</p>"
    words = re.compile(f"({'|'.join(map(re.escape, _words(query)))})", re.IGNORECASE)
    for section in found[:_MOST_RESULTS]:
        first = words.search(section.text)
        start = section.text.rfind(" ", 0, max(first.start() - _EXCERPT // 3, 0)) + 1 if first else 0
        pieces = words.split(section.text[start : start + _EXCERPT])
        excerpt = "".join(f"<mark>{escape(piece)}</mark>" if k % 2 else escape(piece) for k, piece in enumerate(pieces))
        title = _pages()[section.page].title + (f": {section.title}" if section.level > 1 else "")
        yield f"<h2>{_link(f'{section.page}#{section.anchor}', escape(title))}</h2><p>… {excerpt} …</p>"


def tab(state: State) -> pn.Column:
    """A search is a place in the manual like any other, so the link, a reload and Back all keep it."""
    document = Document(lambda place: state.open("Manual", place), css_classes=["lab-manual"], max_width=1260)

    def show() -> None:
        place = manual.current(state.sections.get("Manual", ""))
        name = place.partition("#")[0]
        if place.startswith(SEARCH):
            markup = "".join(_results(place.removeprefix(SEARCH)[:200]))
        else:
            markup = rendered(name := name if name in _pages() else next(iter(_pages())))
        document.param.update(markup=markup, contents="".join(_contents(name)), place=place)

    follow(state, "Manual", show, "sections")
    return column(document)

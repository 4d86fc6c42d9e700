"""The text of the site's pages. A link to a file of the repository leads to a listing, or becomes plain text."""

from __future__ import annotations

import posixpath
import re
from functools import partial

from lab.manual import ROOT

_LEXERS = {".cl": "c", ".h": "c", ".cu": "cuda", ".cuh": "cuda", ".toml": "toml"}
_CODE_OR_LINK = re.compile(
    r"^(?P<fence>`{3,}).*?^(?P=fence)$|`[^`\n]*`|(?P<image>!?)\[(?P<words>[^]]*)\]\((?P<file>[\w./-]+)(?P<anchor>#[^)]*)?\)",
    re.MULTILINE | re.DOTALL,
)


def fenced(kind: str, text: str) -> str:
    """A block of Markdown that nothing in `text` can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind}\n{text.rstrip()}\n{fence}"


def without_colours(text: str) -> str:
    """What a program wrote for a terminal."""
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]|\r", "", text)


def with_linked_files(pages: dict[str, str]) -> dict[str, str | bytes]:
    """The pages by their paths, and the images and listings that they link to. An exercise's solution is never one."""
    files: dict[str, str | bytes] = {}

    def link(page: str, found: re.Match[str]) -> str:
        if not found["file"]:
            return found[0]
        folder = posixpath.dirname(page)
        name = re.sub(r"\.ipynb$", ".md", posixpath.normpath(posixpath.join(folder, found["file"])))
        path = ROOT / name
        if name.startswith("docs/") and path.suffix != ".md" and path.is_file():  # An image, or a file to download.
            files[name] = path.read_bytes()
        elif path.suffix in _LEXERS and path.is_file() and path.stem != "solution":
            listing = fenced(f"{{code-block}} {_LEXERS[path.suffix]}", f":linenos:\n\n{path.read_text('utf-8')}")
            files[f"{name}.md"] = f"---\norphan: true\n---\n# `{name}`\n\n{listing}\n"
            name += ".md"
        elif name not in pages:
            return found["words"]
        return f"{found['image']}[{found['words']}]({posixpath.relpath(name, folder or '.')}{found['anchor'] or ''})"

    linked = {page: _CODE_OR_LINK.sub(partial(link, page), text) for page, text in pages.items()}
    return files | linked

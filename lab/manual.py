"""The manual's pages. Their one list is the README's section "Manual", whose subheadings divide it into parts."""

from __future__ import annotations

import re
from functools import cache
from importlib import metadata, resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple

ROOT = Path(str(resources.files("lab.kernels"))).parent
"""It holds docs/, kernels/ and notebooks/, in a checkout and in an installation."""


class Page(NamedTuple):
    path: PurePosixPath
    """As in the repository."""
    title: str
    part: str

    @property
    def text(self) -> str:
        return (ROOT / self.path).read_text("utf-8")


def readme() -> str:
    """An installation has it as the package's description."""
    if (path := ROOT / "README.md").is_file():
        return path.read_text("utf-8")
    return str(metadata.metadata("reduction-lab").json["description"])


@cache
def pages() -> list[Page]:
    """In the order of reading. An installation lacks some of the repository's, such as the changelog."""
    contents = re.split(r"^## ", readme().partition("\n## Manual\n")[2], flags=re.MULTILINE)[0]
    found: dict[str, Page] = {}
    part = "Manual"
    for heading, title, path in re.findall(r"^### (.*)|\[([^]]+)\]\(([\w/.-]+\.md)\)", contents, re.MULTILINE):
        part = heading or part
        if path and (ROOT / path).is_file():
            found.setdefault(path, Page(PurePosixPath(path), title, part))
    return list(found.values())

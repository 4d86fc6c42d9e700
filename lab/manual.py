"""The manual's pages. Their one list is the README's section "Manual", whose subheadings divide it into parts."""

from __future__ import annotations

import re
from functools import cache
from importlib import metadata, resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple

ROOT = Path(str(resources.files("lab.kernels"))).parent
"""It holds docs/, kernels/ and notebooks/, in a checkout and in an installation."""

_MOVED = {
    "architecture#the-cuda-front-end": "architecture#the-compiler",
    "checker#kernels-from-elsewhere": "launches",
    "checker#the-data": "checker#sizes-and-data",
    "command-line#lab-bench": "timing",
    "command-line#lab-check": "checker",
    "command-line#lab-estimate": "estimates",
    "command-line#lab-handout-lab-grade": "teaching",
    "command-line#lab-watch": "watch",
    "cuda#a-worked-port": "cuda#from-cuda-to-opencl",
    "cuda#code": "cuda#from-cuda-to-opencl",
    "cuda#words": "cuda#from-cuda-to-opencl",
    "cuda#the-launch": "cuda#host-code",
    "drivers": "getting-started#drivers",
    "drivers#faults-of-drivers": "getting-started#faults-of-drivers",
    "drivers#finding-the-gpu": "getting-started#finding-the-gpu",
    "drivers#what-has-been-tried": "getting-started#what-has-been-tried",
    "drivers#which-device-runs-a-job": "getting-started#which-device-runs-a-job",
    "exercises": "teaching#writing-an-exercise",
    "exercises#a-prediction": "teaching#a-prediction",
    "exercises#hidden-runs": "teaching#hidden-runs",
    "exercises#mutation": "teaching#mutation",
    "export": "command-line#lab-export",
    "grading": "teaching#grading",
    "grading#into-the-grade-book": "teaching#into-the-grade-book",
    "grading#the-download": "teaching#the-download",
    "grading#what-stands-behind-a-mark": "teaching#the-download",
    "grading#which-answer-is-marked": "teaching#the-download",
    "notebooks": "getting-started#work-in-a-notebook",
    "notebooks#the-notebooks": "teaching#two-weeks",
    "notebooks#changing-a-notebook": "architecture#changing-a-notebook",
    "notebooks#cuda-and-your-own-pyopencl-code": "cuda#the-lab-in-cuda",
    "notebooks#questions-and-tables": "teaching#questions-and-tables",
    "porting": "cuda#from-cuda-to-opencl",
    "scans#look-back": "strategies#look-back",
    "scans#strategies": "strategies#scans",
    "simulator#what-counts-as-a-combination": "simulator#counts",
    "timing#targets-and-peers": "performance#kernels",
    "translation": "cuda#the-lab-in-cuda",
    "watch#an-example": "watch#a-pyopencl-script",
    "watch#between-launches": "watch#a-pyopencl-script",
    "watch#pyopencls-own-kernels-in-a-notebook": "watch#a-block-of-code",
    "watch#watching-a-pyopencl-program": "watch#a-pyopencl-script",
}
"""Where the subjects of released pages and headings are now. Users' stored links name them."""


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


def current(place: str) -> str:
    """Today's place for a page's name with perhaps `#anchor`. A heading that is gone goes along with its page."""
    return _MOVED.get(place) or _MOVED.get(place.partition("#")[0], place)

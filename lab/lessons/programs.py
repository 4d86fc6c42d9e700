"""The gallery's whole CUDA programs. Their kernels are right, and the mistake is in the host."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from lab.plan import kernel_text


@dataclass(frozen=True, eq=False)
class HostMistake:
    name: str
    broken: str = field(repr=False)
    fixed: str = field(repr=False)
    number: int
    """Its place in the gallery, from 1. Links hold it, so it never changes."""
    lines: list[int]
    """Where a good diagnosis may point."""
    why: str = field(repr=False)
    prints: str = field(repr=False)
    """What the repaired program prints."""


@cache
def host_mistakes() -> list[HostMistake]:
    found = []
    for folder in resources.files("lab.kernels").joinpath("programs").iterdir():
        if folder.is_dir():
            files = ("broken.cu", "fixed.cu", "case.json")
            broken, fixed, case = (kernel_text(f"programs/{folder.name}/{file}") for file in files)
            found.append(HostMistake(folder.name, broken, fixed, **json.loads(case)))
    return sorted(found, key=lambda mistake: mistake.number)

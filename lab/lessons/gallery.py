"""Mistakes that people really make, each with its repair and the launch that shows it."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from lab.checker import Report
from lab.lessons.own_kernel import TASK_FIELDS, OwnKernel
from lab.plan import Source, kernel_text


@dataclass(frozen=True, eq=False)
class Mistake:
    name: str
    why: str
    kinds: tuple[str, ...]
    """What a good diagnosis may call it, the root cause first."""
    lines: tuple[int, ...]
    """Where a good diagnosis may point. Empty if no one line is at fault."""
    kernel: OwnKernel
    repair: OwnKernel
    """It has the same launch, unless the mistake is in the launch."""
    number: int = 0
    """Its place in the gallery, from 1. Links hold it, so it never changes."""
    answers: tuple[str, ...] = ()
    """The quiz's guesses that are true of it beside its `kinds`. One that is listed here comes before those."""

    @property
    def broken(self) -> str:
        return self.kernel.source.text

    @property
    def fixed(self) -> str:
        return self.repair.source.text

    def check(self, text: str | None = None, **settings: Any) -> Report:
        """Checks the broken kernel, or another text in its place."""
        kernel = self.repair if text == self.fixed else self.kernel
        if text is not None:
            kernel = replace(kernel, source=replace(kernel.source, text=text))
        return kernel.check(**settings)


@cache
def mistakes() -> list[Mistake]:
    folders = (entry for entry in resources.files("lab.kernels").joinpath("mistakes").iterdir() if entry.is_dir())
    suffixes = {folder.name: "cu" if folder.joinpath("broken.cu").is_file() else "cl" for folder in folders}
    return [_mistake(name, suffix) for name, suffix in sorted(suffixes.items())]


def _mistake(name: str, suffix: str) -> Mistake:
    def text(file: str) -> str:
        return kernel_text(f"mistakes/{name}/{file}")

    case = json.loads(text("case.json"))
    task = tuple((field, case[field]) for field in TASK_FIELDS if field in case)
    broken, fixed = (
        OwnKernel(Source(file, text(file)), text(case.get(key, case["launch"])) if "launch" in case else None, task)
        for file, key in ((f"broken.{suffix}", "launch"), (f"fixed.{suffix}", "fixed_launch"))
    )
    kinds, lines, answers = (tuple(case.get(key, ())) for key in ("kinds", "lines", "answers"))
    return Mistake(name, case["why"], kinds, lines, broken, fixed, case["number"], answers)

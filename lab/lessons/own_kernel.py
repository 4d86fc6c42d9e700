"""A kernel from outside the catalogue, as a page or a link holds it: as text."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from lab.checker import Report, check
from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.task.task import Task
from lab.lessons.settings import OwnData
from lab.limits import PICTURE_ELEMENTS
from lab.plan import Source

TASK_FIELDS = {
    **dict.fromkeys(("task", "op", "dtype", "kernel", "input", "output", "args"), str),
    **dict.fromkeys(("n", "group_size", "groups", "scratch", "warp_width"), int),
}
"""The keywords of `lab.check` that a visitor may set. `args` is text, such as `offset=0, scale=2.5`."""


@dataclass(frozen=True)
class OwnKernel:
    """A kernel outside the catalogue, with a launch description or with a task for `lab.check`."""

    source: Source
    launch: str | None = None
    task: tuple[tuple[str, Any], ...] = ()
    data: OwnData | None = None

    @property
    def code(self) -> str:
        """All C in it. A launch description counts, since it may hold definitions."""
        return self.source.text + (self.launch or "")

    @property
    def description(self) -> Description | None:
        """The visitor's data goes into the input that `expect` names, or else into the first."""
        description = None if self.launch is None else Description.parse(self.launch)
        if self.launch is None or description is None or self.data is None:
            return description
        inputs = (
            [description.expectation.source]
            if description.expectation
            else [b for b in description.buffers if b.is_input]
        )
        if not inputs or inputs[0].cells().size != self.data.values.size:
            wanted = f"{inputs[0].cells().size:,} values" if inputs else "no input"
            raise LabError(
                f"The launch description takes {wanted}, and {self.data.name} has {self.data.values.size:,}. "
                "Change the description in the Edit tab, or the data."
            )
        content = json.loads(self.launch.removeprefix("\ufeff"))
        content["buffers"][inputs[0].name]["data"] = self.data.values.ravel().tolist()
        return Description.from_dict(content)

    @property
    def job(self) -> Task | Description:
        fields = {name: value for name, value in self._keywords.items() if name != "warp_width"}
        return self.description or Task(fields.pop("task", None), **fields)

    @property
    def _keywords(self) -> dict[str, Any]:
        return {name: _arguments(value) if name == "args" else value for name, value in self.task}

    def check(self, **keywords: Any) -> Report:
        task: dict[str, Any] = {"launch": self.description, **self._keywords}
        if self.data is not None and self.launch is None:
            task |= {"data": self.data.values.ravel()[:PICTURE_ELEMENTS], "n": None}
        return check(self.source, **task | keywords)


def _arguments(text: str) -> dict[str, Any]:
    pairs = (part.partition("=") for part in text.split(",") if part.strip())
    try:
        return {name.strip(): json.loads(value) for name, _, value in pairs}
    except (ValueError, RecursionError):
        raise LabError(f"Cannot read the arguments {text!r:.80}. Write them as in offset=0, scale=2.5.") from None

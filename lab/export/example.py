"""The run that an exported program makes: a strategy's lesson, at a size that takes many groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from lab.compiler import compile_kernel
from lab.lessons.settings import Settings, fitting, settle
from lab.lessons.standalone import portable_plan
from lab.plan import Buffer, Launch, Plan, Source, Storage
from lab.problem import Problem
from lab.strategies import get_strategy

_REALISTIC = {"warp_width": "32", "group_size": "64", "shape": "10000"}
COORDINATES = "ijk"


class Data(NamedTuple):
    """Random whole numbers from `low` to `high - 1`. With a `background`, only a few cells differ from that."""

    low: int
    high: int
    background: int | None = None


_DATA = {
    "prod": Data(2, 3, background=1),
    "any": Data(1, 2, background=0),
    "all": Data(0, 1, background=1),
    "bitand": Data(0, 128, background=127),
    "bitor": Data(0, 128, background=0),
    "sum": Data(1, 100),
}
"""Data on which the result is not the same whatever happens, and on which floats need no rounding."""


@dataclass(frozen=True, eq=False)
class Example:
    settings: Settings

    @classmethod
    def of(cls, strategy: str, choices: Mapping[str, str]) -> Example:
        """`choices` are settings, such as `op`. Without its map, a lesson has an answer in NumPy."""
        lesson = Settings.of_lesson(get_strategy(strategy))
        needed = {**choices, **({"map": ""} if lesson.map else {})}
        wishes = _REALISTIC if lesson.is_flat else {}
        return cls(settle(strategy, fitting(strategy, wishes, None, needed)))

    @cached_property
    def problem(self) -> Problem:
        return self.settings.problem()

    @cached_property
    def plan(self) -> Plan:
        return portable_plan(self.settings)

    @property
    def title(self) -> str:
        problem = self.problem
        kind = f"{'exclusive' if problem.exclusive else 'inclusive'} scan with " * problem.scan + problem.fold.name
        values = f"{' x '.join(f'{extent:,}' for extent in problem.shape)} values of {self.settings.dtype}"
        return f"{self.settings.strategy.name} from Reduction Lab: {'fill' if self.is_fill else kind}, on {values}."

    @property
    def is_fill(self) -> bool:
        return self.problem.fill is not None

    @cached_property
    def files(self) -> dict[Source, str]:
        """A later pass may need the same kernel with other definitions, which then gets a numbered file."""
        names: dict[Source, str] = {}
        for source in dict.fromkeys(launch.source for launch in self.plan.launches):
            path, alike = PurePosixPath(source.name), sum(other.name == source.name for other in names)
            names[source] = f"{path.stem}_{alike + 1}{path.suffix}" if alike else path.name
        return names

    @property
    def data(self) -> Data:
        dtype = np.dtype(self.settings.dtype)
        data = _DATA.get(self.problem.fold.members[0].name, Data(1, 30_000 if dtype.itemsize > 1 else 128))
        return Data(0, 2) if dtype.kind == "b" and data.background is None else data

    @property
    def input(self) -> Buffer:
        return next(buffer for buffer in self.plan.buffers if buffer.is_input)

    def starts_as_input(self, buffer: Buffer) -> bool:
        return buffer.is_input or (self.is_fill and buffer.is_output)

    def parameter_names(self, launch: Launch) -> list[str]:
        return [parameter.name for parameter in compile_kernel(launch.source, launch.kernel).parameters]


def is_dense(buffer: Buffer) -> bool:
    """Whether its cells are its elements, in C order."""
    return np.array_equal(buffer.cells().ravel(), np.arange(buffer.size))


def cell_formula(storage: Storage, coordinates: Sequence[str], divide: str) -> str:
    """The cell of an element, as an expression in Python or C. `divide` is the language's integer division."""
    terms = list(zip(coordinates, storage.strides, strict=True))
    if storage.width:
        last, stride = terms.pop()
        terms += [(f"{last} {divide} {storage.width}", storage.block_stride), (f"{last} % {storage.width}", stride)]
    products = [term if stride == 1 else f"{term} * {stride}" for term, stride in terms]
    return " + ".join([str(storage.offset)] * bool(storage.offset) + products) or "0"


def wrapped_call(function: str, args: Sequence[str], names: Sequence[str], comment: str, indent: str = "") -> str:
    """One line for each argument, with the name of its parameter. `names` may leave out the first few."""
    texts = [f"{arg}," for arg in args[:-1]] + [args[-1]]
    labels, width = [""] * (len(args) - len(names)) + list(names), min(max(map(len, texts)), 60)
    lines = (f"{text:{width}}  {comment} {label}" if label else text for text, label in zip(texts, labels, strict=True))
    return f"{indent}{function}(\n" + "".join(f"{indent}    {line}\n" for line in lines) + f"{indent})"

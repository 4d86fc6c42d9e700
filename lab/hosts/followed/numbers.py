"""Gives a number to each variable that a launch depends on and that the file leaves open, and finds what it stands for.

Only what the host does with a variable counts, and never its name.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lab.hosts.followed.building import HostCode
from lab.hosts.followed.commands import At
from lab.hosts.followed.course import Course, followed
from lab.hosts.followed.machine import Needs
from lab.plan import Source
from lab.program import cuda_limits

_USUAL, _MORE, _EXPONENT = 256, 8192, 12
_SHARED_BYTES = 16 * 1024
_MOST_ARGUMENTS, _MOST_CHOICES, _MOST_VARIABLES = 6, 10, 12


@dataclass(eq=False)
class Numbers:
    function: str
    given: dict[str, float]
    course: Course
    """With those numbers."""
    counts: list[str] = field(default_factory=list)
    """The variables to sweep."""
    exponents: list[str] = field(default_factory=list)
    """Those of them that count in powers of two."""
    blocks: list[str] = field(default_factory=list)
    """Those that give the size of a block, or its shared memory."""
    choices: list[str] = field(default_factory=list)
    """Those that pick a kernel."""
    grids: list[str] = field(default_factory=list)
    """Those that give the size of a grid, and of no array. A sweep finds them."""


def largest_allocation(course: Course) -> int:
    sizes = (arg.allocation.size or 0 for run in course.runs for arg in run.args if isinstance(arg, At))
    return max(sizes, default=0)


class Finder:
    def __init__(self, code: HostCode, source: Source, symbol: str) -> None:
        self.code, self.source, self.symbol = code, source, symbol
        self._choices: dict[str, tuple[int, ...]] = {}
        self._known: dict[object, tuple[dict[str, float], Course]] = {}

    def numbers(self, stated: Mapping[str, float], group_size: int | None) -> Iterator[Numbers]:
        """One set, or one for each kernel that a variable can pick."""
        given, course = self._with_arguments(dict(stated))
        found = Numbers(self.code.name_of(self.symbol), given, course)
        for name in [name for name in given if name not in stated and name != "argc"]:
            if self._doubles_with(name, given):
                found.exponents.append(name)
                found.counts.append(name)
                given[name] = _EXPONENT
            elif self._largest_block(given | {name: _MORE}) > max(cuda_limits.THREADS, self._largest_block(given)):
                found.blocks.append(name)
                given[name] = group_size or _USUAL
            elif self._is_shared_bytes(name, given):
                found.blocks.append(name)
                given[name] = _SHARED_BYTES
            elif name in self._choices and not self._is_a_size(name, given):
                found.choices.append(name)
            else:
                found.counts.append(name)
        for name in found.choices[1:]:
            given[name] = self._choices[name][0]
        picks = [{name: value} for name in found.choices[:1] for value in self._choices[name][:_MOST_CHOICES]]
        for pick in picks or [{}]:
            own, course = self._completed(given | pick)
            counts = found.counts + [name for name in own if name not in given]
            yield Numbers(found.function, own, course, counts, found.exponents, found.blocks, found.choices)

    def _with_arguments(self, stated: dict[str, float]) -> tuple[dict[str, float], Course]:
        """A program that ends before it launches may want arguments."""
        first = self._completed(stated)
        if self.symbol == "@main" and self.code.calls.module.functions[self.symbol].parameters:
            for count in range(2, _MOST_ARGUMENTS + 1) if not (first[1].shapes or first[1].stuck) else ():
                if (other := self._completed(stated | {"argc": count}))[1].shapes:
                    return other
        return first

    def _completed(self, given: dict[str, float]) -> tuple[dict[str, float], Course]:
        if (key := tuple(given.items())) not in self._known:
            self._known[key] = self._with_what_it_needs(dict(given))
        return dict(self._known[key][0]), self._known[key][1]

    def _with_what_it_needs(self, given: dict[str, float]) -> tuple[dict[str, float], Course]:
        for _ in range(_MOST_VARIABLES):
            try:
                return given, followed(self.code, self.source, self.symbol, given)
            except Needs as needs:
                self._choices |= dict.fromkeys(needs.variables if needs.choices else (), needs.choices)
                given = given | dict.fromkeys(sorted(needs.variables), _USUAL)
        site = self.code.site_of(self.symbol)
        return given, Course(stuck=("its launches depend on too many numbers that the program reads", site))

    def _largest_block(self, given: dict[str, float]) -> int:
        return max((math.prod(shape[3:]) for shape in self._completed(given)[1].shapes[:1]), default=0)

    def _work(self, given: dict[str, float]) -> int:
        course = self._completed(given)[1]
        return max([largest_allocation(course), *map(math.prod, course.shapes)])

    def _doubles_with(self, name: str, given: dict[str, float]) -> bool:
        less, more = (self._work(given | {name: _EXPONENT + k}) for k in (0, 2))
        return more >= 3 * less >= 1 << _EXPONENT

    def _is_shared_bytes(self, name: str, given: dict[str, float]) -> bool:
        runs = self._completed(given | {name: _MORE})[1].runs
        return any(run.shared_bytes == _MORE for run in runs) and not self._is_a_size(name, given)

    def _is_a_size(self, name: str, given: dict[str, float]) -> bool:
        return 0 < self._work(given) < self._work(given | {name: _MORE})

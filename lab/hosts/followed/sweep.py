"""The sizes at which a function is followed, and its cases at each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

from lab import limits
from lab.analysis.findings import Finding, listing
from lab.errors import LabError
from lab.hosts.cuda import fills
from lab.hosts.followed import scaling
from lab.hosts.followed.building import host_code
from lab.hosts.followed.cases import Habits, Key, Length, cases_of, learn_steering, trial_of
from lab.hosts.followed.course import PATIENT, QUICK, Course, followed
from lab.hosts.followed.machine import Needs
from lab.hosts.followed.numbers import Numbers, largest_allocation
from lab.hosts.followed.parts import Trial
from lab.hosts.followed.steps import Steps
from lab.plan import Source
from lab.program.errors import Site, SourceError
from lab.report import option, say
from lab.runs.case import Case, Stretch
from lab.runs.observing import observe

_ROUND, _ROUNDS = 3 * 2048, (96, 160, 224, 352, 416, 544)
"""Counts that fill whole blocks, and that have an odd factor by which a length shows that it rests on them."""
_TINY, _SMALL, _TWINS = 64, 2**15, (2**12, 2**16, 2**18)
_LARGE = 2**21
"""The elements of the largest runs of all a function's parts together."""
_AWKWARD = say("which fills no whole <group>")

Given = Mapping[str, float]


class Run(NamedTuple):
    course: Course
    source: Source
    """The text that was followed."""
    given: Given


@dataclass
class Sweep:
    source: Source
    symbol: str
    numbers: Numbers
    cases: dict[Key, list[Case]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notes: dict[Site, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    gap: str = ""
    """Why there is no case, although the function was followed."""
    habits: Habits = field(default_factory=Habits)
    patience: int = QUICK
    _runs: dict[object, Run | None] = field(default_factory=dict)

    def run(self, n: int | None) -> Sweep:
        own = Run(self.numbers.course, self.source, self.numbers.given)
        if not (self.numbers.counts and self._over_counts(n)):
            self._at_its_own_size(self._with_grids(own, self.elements(own)) or own, n)
        return self

    def follow(self, given: Given, source: Source | None = None) -> Run | None:
        """None unless it comes to its end."""
        source = source or self.source
        if (key := (source, *given.items(), self.patience)) not in self._runs:
            self._runs[key] = None
            with suppress(Needs, SourceError):
                course = followed(host_code(source), source, self.symbol, given, self.patience)
                self._runs[key] = None if course.stuck else Run(course, source, given)
        return self._runs[key]

    def steps(self, run: Run) -> Steps:
        is_own = run.source is self.source or scaling.has_the_same_kernels(self.source, run.source)
        return Steps(self.source if is_own else run.source, run.course.commands, run.course.folds)

    def elements(self, run: Run) -> int:
        """Of its largest array."""
        arrays = (array for step in self.steps(run).launches for array in step.arrays)
        return max(((array.allocation.size or 0) // array.dtype.itemsize for array in arrays), default=0)

    def trial(self, run: Run, is_optional: bool = False) -> Trial:
        return trial_of(self.steps(run), run.given, self.habits, is_optional)

    def first_trial(self, run: Run) -> Trial:
        """Where the data decides which cells are touched, it must be the host's own as far as that can be known."""
        learn_steering(trial := self.trial(run), self.habits)
        if self.habits.steered and self.patience == QUICK:
            self.patience = PATIENT
            return self.trial(self.follow(run.given, run.source) or run)
        return trial

    def _add(self, trial: Trial, given: Given, title: str, condition: str = "") -> None:
        stretch = Stretch(condition, limits.MOST_TICKS // 10) if condition else None
        cases = cases_of(trial, given, self.habits)
        if not self.cases:
            outputs = {buffer.name for case in cases.values() for buffer in case.plan.buffers if buffer.is_output}
            self.habits.scratch = {array.name for array in trial.sizes if array.allocation.size is None} - outputs
        for key, case in cases.items():
            own = replace(case, title=title, stretch=stretch if key in self.cases else None)
            self.cases.setdefault(key, []).append(own)
        for array in trial.sizes:
            fill = array.last_upload
            if fill and fill.odd_value is not None and array.dtype.itemsize > 1 and trial.is_read_first(array):
                note = fills.note(array.name, fill.odd_value)
                self.notes[fill.site] = say("On line {line}, {note}", line=fill.site.main_line, note=note)
        for array, _, _, site, _ in trial.too_early[:1]:
            message = say(
                "the host reads {name} while the kernel that writes it may still run. A launch returns at once, and "
                "nothing here waits for it, as cudaDeviceSynchronize() would.", name=array.name,
            )  # fmt: skip
            self._found([Finding("race", site and site.main_line, message, file=self.source.name)])

    def _add_if_quick(self, run: Run, title: str, condition: str, is_the_files: bool = False) -> None:
        """A fault at the file's own size needs no condition, and nothing excuses it."""
        try:
            trial = self.trial(run, is_optional=True)
        except SourceError as error:
            if not error.is_incomplete:
                raise
            self.left_out.append(say("{title}, which would take too long", title=title))
        else:
            self._add(trial, run.given, title, "" if is_the_files and trial.has_faults else condition)

    def _found(self, findings: list[Finding], condition: str = "") -> None:
        for found in findings:
            if all(found.line != other.line for other in self.findings):
                message = say("{condition}, {message}", condition=condition, message=found.message)
                self.findings.append(replace(found, message=message) if condition else found)

    def _with_grids(self, run: Run, elements: int) -> Run | None:
        """A variable that gives the grid and nothing else gets the blocks that the inputs need."""
        first = next(iter(run.course.runs), None)
        grids = [name for name in self.numbers.grids if first and elements]
        if not (first and grids):
            return run
        return self.follow({**run.given, **dict.fromkeys(grids, -(-elements // math.prod(first.block)))}, run.source)

    # A function with a count

    def _over_counts(self, n: int | None) -> bool:
        """False if no variable gives an array its length."""
        numbers, counts = self.numbers, self.numbers.counts
        usual = Run(numbers.course, self.source, numbers.given)
        is_flat = len(counts) == 1 and self.elements(usual) <= 2**15
        run = self.follow(numbers.given | dict(zip(counts, (_ROUND,) if is_flat else _ROUNDS, strict=False)))
        if not (run := run if run and run.course.runs and not numbers.exponents else usual).course.runs:
            return False
        if all(self._is_the_hosts(run)) and not any(self._bears_on_a_length(name, run) for name in counts):
            numbers.grids = [name for name in counts if run.course.runs[0].grid[0] == run.given[name]]
            return False
        trial = self.first_trial(run)
        if is_flat and max(map(trial.extent, trial.sizes), default=0) > 64 * _ROUND:
            run = self.follow(numbers.given | {counts[0]: _ROUNDS[0]}) or usual
            trial = self.trial(run)
        self._learn_lengths(trial, run.given)
        sized = [name for name in counts if self._bears_on_a_length(name, run)] or counts[:1]
        numbers.grids = [own for own in counts if own not in sized and run.course.runs[0].grid[0] == run.given[own]]
        is_flat = len(sized) == 1 and max(map(trial.extent, trial.sizes), default=0) <= 16 * run.given[sized[0]] + 2**14
        sizes = [((n,), "")] if n is not None else self._sizes(len(sized), is_flat, run, sized[0])
        for values, condition in sizes:
            self._at({**run.given, **dict(zip(sized, values, strict=False))}, sized, condition, n is not None)
            if [len(cases) for cases in self.cases.values()] == [1] and _has_hazards(*self.cases.values()):
                break
        if not self.cases and not self.findings:
            self._add(trial, run.given, "")
        return True

    def _is_the_hosts(self, run: Run) -> Iterator[bool]:
        return (array.allocation.size is not None for step in self.steps(run).launches for array in step.arrays)

    def _sizes(self, count: int, is_flat: bool, run: Run, name: str) -> Iterator[tuple[tuple[int, ...], str | None]]:
        """Powers of two come first, since nearly every kernel is meant for them. None marks a size that is large."""
        if self.numbers.exponents:
            yield from (((10,), ""), ((13,), ""), ((17,), None))
        elif not is_flat:
            yield (8, 256, 32, 4, 2, 2)[:count] if count > 1 else (64,), ""
            yield (5, 37, 3, 3, 3, 3)[:count] if count > 1 else (37,), _AWKWARD
        else:
            block = 1 << (math.prod(run.course.runs[0].block) - 1).bit_length()
            tile = self._tile(run, name, block)
            if self._races({**run.given, name: _TINY}):
                yield (_TINY,), ""
            yield from (((size,), "") for size in (max(2 * tile, 64), max(min(8 * tile, 2**14), 4 * tile, 1024)))
            yield from (((size,), _AWKWARD) for size in (tile + 1, 5 * tile - 3, 37, _ROUND + 7))
            if len(self.numbers.counts) == 1 + len(self.numbers.grids):
                yield (min(max(2 * tile * block, 2**17), 2**21),), None

    def _tile(self, run: Run, name: str, block: int) -> int:
        """The inputs of one block, where a larger count gets more blocks."""
        for tile in (block << k for k in range(7)):
            own = self.follow({**run.given, name: 2 * tile})
            if own and any(math.prod(launch.grid) > 1 for launch in own.course.runs):
                return tile
        return block

    def _races(self, given: Given) -> bool:
        """A race is shown best where it is small. Where each thread reads all, a larger one is too much to judge."""
        if not (run := self.follow(given)) or run.course.findings or not run.course.runs or self.numbers.grids:
            return False
        cases = cases_of(self.trial(run), given, self.habits).values()
        return len(cases) == 1 and all(
            [own.kind for own in observe(case.plan).findings[:1]] == ["race"] for case in cases
        )

    def _at(self, given: Given, sized: list[str], remark: str | None, is_asked: bool) -> None:
        title = listing([f"{name} = {int(given[name]):,}" for name in sized])
        condition = say("with {title}", title=title) + (say(", {remark}", remark=remark) if remark else "")
        run = self.follow(given)
        run = run and self._with_grids(run, math.prod(int(given[name]) for name in sized))
        if run and run.course.findings and (is_asked or all(map(all, run.course.shapes))):
            self._found(run.course.findings, condition)
        elif not run or not run.course.runs or run.course.findings:
            if is_asked:
                raise LabError(f"With {title}, {self.numbers.function} launches nothing. Try another size.")
            self.left_out.append(say("{title}, at which the host does not launch", title=title))
        elif remark == "":
            self._add(self.trial(run), run.given, title)
        else:
            self._add_if_quick(run, title, condition)

    def _learn_lengths(self, trial: Trial, given: Given) -> None:
        """An array that is used up to a product of counts has that length. The longest input has all of a count."""
        counts = self.numbers.counts
        products = (own for k in (3, 2, 1) for own in combinations_with_replacement(counts, k))
        lengths = sorted((Length(1, own) for own in products), key=lambda length: -length.at(given))
        extents = {array: trial.extent(array) for array in trial.sizes if array.allocation.size is None}
        longest = max((extents[array] for array in extents if trial.is_read_first(array)), default=0)
        for array, extent in extents.items():
            if array.name in self.habits.unsteady or array in trial.overflows or not extent:
                continue
            if own := next((length for length in lengths if extent % length.at(given) == 0), None):
                self.habits.lengths[array.name] = own._replace(factor=extent // own.at(given))
            elif len(counts) == 1 and extent == longest and given[counts[0]] / 2 <= extent < given[counts[0]]:
                self.habits.lengths[array.name] = Length(1, (counts[0],))
        for part in trial.parts():
            for array, cells in part.outputs.items():
                if array.name in self.habits.lengths and cells.sum() == extents.get(array):
                    self.habits.filled.add(array.name)

    def _bears_on_a_length(self, name: str, run: Run) -> bool:
        if any(name in length.counts for length in self.habits.lengths.values()):
            return True
        more = self.follow({**run.given, name: 2 * run.given[name]})
        return more is not None and largest_allocation(more.course) != largest_allocation(run.course)

    # A function whose sizes are in the file

    def _at_its_own_size(self, run: Run, n: int | None) -> None:
        if n is not None and n != self.elements(run):
            if not (twin := self._twin(run, n, is_exact=True)):
                message = "{function} sets its own size, and the lab cannot change that. Leave out {n}."
                raise LabError(say(message, function=self.numbers.function, n=option("n", n)))
            run = twin
        self._found(run.course.findings)
        if run.course.findings or not run.course.runs:
            return
        elements = self.elements(run)
        if not (small := self._small_twin(run) if elements > _SMALL else None):
            if elements > 2 * _LARGE and n is None:
                self.gap = f"its {elements:,} elements are too many for a check, and the lab cannot make them fewer"
            else:
                self._add(self.first_trial(run), run.given, "")
            return
        self._add(small[0], small[1].given, self._title(small[1]))
        if n is not None:
            return self._add(self.trial(run), run.given, self._title(run), say("with {title}", title=self._title(run)))
        most = max(_LARGE // max(len(self.cases), 1), 2**18)
        if elements > most and (large := self._twin(run, most)):
            self.left_out.append(
                say("the file's own {size}, which {n} runs", size=self._title(run), n=option("n", elements))
            )
            run = large
        self._add_if_quick(run, self._title(run), say("with {title}", title=self._title(run)), is_the_files=True)

    def _title(self, run: Run) -> str:
        return f"{self.elements(run):,} elements"

    def _small_twin(self, run: Run) -> tuple[Trial, Run] | None:
        """One that has a hazard, or leaves inputs unread, counts only if that is so at a large size too."""
        elements, at_large = self.elements(run), None
        for twin in filter(None, (self._twin(run, size) for size in _TWINS if size < elements)):
            if not (flaws := self._flaws(trial := self.first_trial(twin), twin)):
                return trial, twin
            if at_large is None:
                large = (self._twin(run, _LARGE) if elements > _LARGE else None) or run
                at_large = self._flaws(self.trial(large), large)
            if flaws <= at_large:
                return trial, twin
        return None

    def _flaws(self, trial: Trial, run: Run) -> set[str]:
        flaws = {"hazard"} if _has_hazards(cases_of(trial, run.given, self.habits).values()) else set()
        return flaws | {
            array.name for array, size in trial.sizes.items() if array.is_data and trial.extent(array) < size
        }

    def _twin(self, run: Run, size: int, is_exact: bool = False) -> Run | None:
        """Unless it is exact, the constant keeps its remainder, and so the last block stays as full as it was."""
        elements = self.elements(run)
        for constant in list(scaling.constants(run.source, elements))[:3] if elements else ():
            value = max(constant.value * size // elements, 1)
            if not is_exact:
                value = 1 << value.bit_length() - 1
                value += constant.value % value
            twin = self.follow(run.given, constant.changed(run.source, value))
            if not (twin := twin and self._with_grids(twin, self.elements(twin))):
                continue
            if is_exact and (twin.course.findings or self.elements(twin) != elements):
                return twin
            is_alike = not twin.course.findings and _kernels(twin) == _kernels(run)
            if is_alike and size / 4 <= self.elements(twin) <= min(4 * size, elements - 1):
                return twin
        return None


def _kernels(run: Run) -> set[str]:
    return {own.kernel.partition("<")[0] for own in run.course.runs}


def _has_hazards(cases: Iterable[Case]) -> bool:
    return any(observe(case.plan).findings for case in cases)

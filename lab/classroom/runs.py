"""The cases of an exercise: its task or its launches at each size, and what defines the right answer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from lab.classroom.templates import Run, describe, draws
from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.description.formulas import filled
from lab.hosts.description.launches import DescribedLaunch
from lab.hosts.followed.stated import plan_of
from lab.hosts.task.task import Task
from lab.plan import Local, Source
from lab.runs.case import Case, Job
from lab.runs.reference_kernel import FaultyReference, once

TASK_FIELDS = ("task", "op", "dtype", "n", "group_size", "groups", "scratch", "kernel")


class FaultyExercise(LabError):
    """The fault is the author's, and must not cost a learner marks."""


@contextmanager
def blaming_the_author() -> Iterator[None]:
    try:
        yield
    except FaultyReference as error:
        raise FaultyExercise(f"reference.cl does not fit [reference]. {error}") from None


@dataclass(frozen=True)
class _Described:
    """In CUDA, the starter's local parameters are dynamic shared memory of the same size."""

    description: Description
    starter: str

    def cases(self, source: Source) -> list[Case]:
        if source.language != "cuda":
            return self.description.cases(source)
        return replace(self.description, launches=tuple(map(self._in_cuda, self.description.launches))).cases(source)

    def _in_cuda(self, launch: DescribedLaunch) -> DescribedLaunch:
        args = tuple(given for given in launch.args if not isinstance(given, Mapping))
        if args == launch.args:
            return launch
        arrays = (array for array in launch.of(Source("starter.cl", self.starter)).args if isinstance(array, Local))
        return replace(launch, args=args, shared_bytes=sum(array.size * array.dtype.itemsize for array in arrays))


@dataclass(frozen=True)
class _Drawn:
    """One run of an exercise that has a reference kernel, on each set of data that its seed gives."""

    launches: Launches
    run: Run
    seed: int

    def cases(self, source: Source) -> Iterator[Case]:
        template = self.launches.template
        for draw in range(draws(template)):
            description = once(describe, template, self.run, self.seed, draw)
            (case,) = _Described(description, self.launches.starter).cases(source)
            yield replace(case, data=f"data set {draw + 1}")


@dataclass(frozen=True)
class _Hosted:
    """The student's own host function says what is launched."""

    description: Description
    function: str
    args: tuple[str | int, ...]

    def cases(self, source: Source) -> list[Case]:
        (case,) = replace(self.description, launches=()).cases(source)
        args = [case.plan.buffer(arg) if isinstance(arg, str) else arg for arg in self.args]
        return [replace(case, plan=plan_of(source, self.function, args))]


@dataclass(frozen=True)
class Launches:
    """Either a task for `lab.check`, or the template of a launch description."""

    task: Mapping[str, Any] = field(default_factory=dict)
    template: Mapping[str, Any] = field(default_factory=dict)
    has_reference: bool = False
    starter: str = ""
    function: str = ""
    """Of the host, if the student writes that too. The template's one launch then stands for its call."""

    def job(self, run: Run, seed: int) -> Job:
        if self.task:
            stated = {name: value for name, value in (filled(self.task, run) | run).items() if name in TASK_FIELDS}
            return Task(**{"task": None, **stated}, is_standard=True)
        if self.has_reference:
            return _Drawn(self, run, seed)
        if self.function:
            args = tuple(filled(self.template["launches"][0]["args"], run))
            return _Hosted(once(describe, self.template, run, seed), self.function, args)
        return _Described(once(describe, self.template, run, seed), self.starter)

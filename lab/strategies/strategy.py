"""A catalogue entry: what a strategy teaches, what it needs, and how it turns a problem into a plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lab import limits
from lab.devices import Device
from lab.plan import Array, Plan, kernel_text
from lab.problem import Problem


@dataclass(frozen=True, eq=False)
class Job:
    """What a strategy's `build` is given. It has all been checked against the strategy's needs."""

    strategy: Strategy
    problem: Problem
    device: Device
    group_size: int
    options: Mapping[str, Any]
    """Every option of the strategy, with the defaults filled in."""
    group_size_given: bool = False


@dataclass(frozen=True)
class Need:
    """A condition on the problem or the device."""

    text: str
    """It completes 'The strategy needs ...'."""
    is_met: Callable[[Problem, Device], bool]
    hint: Callable[[Problem, Device], str] = lambda problem, device: ""
    """How this problem could be made to meet it, if there is a way."""


COMMUTATIVE = Need("a commutative operator", lambda problem, device: problem.fold.commutative)


@dataclass(frozen=True)
class Option:
    """A setting of some strategies, passed by keyword."""

    name: str
    meaning: str
    default: Any = None
    choices: tuple[Any, ...] | None = None
    """None allows any whole number of at least 1."""


@dataclass(frozen=True)
class Experiment:
    """What a lesson's "Try next" changes in the lesson's example. All else stays as it is."""

    strategy: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """By control, the text that a visitor would choose, such as `{"group_size": "8"}`."""
    tab: str = "Work"
    """The dashboard's tab that shows the point."""
    counts: tuple[str, ...] = ()
    """Those that the sentence speaks of, which the Counts tab marks."""


@dataclass(frozen=True)
class Lesson:
    """The picture that shows a strategy best, and what to say about it."""

    see: str
    """A few sentences on what to see. tests/runs/test_lessons.py checks their facts against the run."""
    try_next: str
    size: int | tuple[int, ...] = 16
    group_size: int = 16
    warp_width: int = 8
    pattern: str = "small_integers"
    dtype: str = "int32"
    op: Any = "sum"
    problem: Mapping[str, Any] = field(default_factory=dict)
    """Further keywords for `make_problem`, such as `axis` or `map`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    experiment: Experiment | None = None
    """The settings that `try_next` stands for."""


def longest_possible_chain(problem: Problem, plan: Plan) -> int:
    return problem.size


def read_result(problem: Problem, plan: Plan, outputs: Mapping[str, Array]) -> Any:
    values = outputs["result"]
    if problem.family == "reduce" and not problem.fold.span:
        values = values.reshape(())
    return problem.fold.to_numpy(values)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Strategy:
    """One way to solve the problems of a family."""

    name: str
    family: str
    """`reduce`, `axis`, `scan` or `domain`."""
    topic: str
    """The heading that it is taught under. The catalogue lists strategies in teaching order."""
    file: str
    """Its kernel file under kernels/, such as `reduce/tree.cl`."""
    idea: str
    work: str
    depth: str
    traffic: str
    origin: str
    lesson: Lesson
    build: Callable[[Job], Plan]
    needs: tuple[Need, ...] = ()
    options: tuple[Option, ...] = ()
    power_of_two: bool = False
    """Its group size must be a power of two."""
    smallest_group: int = 1
    largest_group: int | None = None
    default_group: int = 256
    local_values: float = 1
    """The values that it keeps in local memory for each work-item, which bounds the group size."""
    takes_spans: bool = False
    takes_fills: bool = False
    takes_fields: bool = False
    """Its kernels name their input `INPUT_ARRAYS`, so each field of a struct may lie in an array of its own."""
    keeps_variables: bool = False
    """Called without `axis`, it gives one result for each variable."""
    other_families: tuple[str, ...] = ()
    """Families whose problems it solves too, when it is asked for by name."""
    chain: Callable[[Problem, Plan], int] = longest_possible_chain
    """An upper bound on the combinations that any one input passes through under a plan."""
    read: Callable[[Problem, Plan, Mapping[str, Array]], Any] = read_result

    @property
    def source(self) -> str:
        return kernel_text(self.file)

    @property
    def needs_text(self) -> str:
        texts = [need.text for need in self.needs] + ["a power-of-two group"] * self.power_of_two
        return ", ".join(texts) or "any associative operator"

    def refusal(self, problem: Problem, device: Device) -> str | None:
        """Why it cannot solve this problem on this device, or None if it can."""
        if problem.family != self.family and problem.family not in self.other_families:
            return (
                f"{self.name} belongs to the {self.family} family, and this is a problem of the {problem.family} family"
            )
        if problem.fold.span and not self.takes_spans:
            return f"{self.name} cannot reduce a span"
        if problem.fill is not None and not self.takes_fills:
            return f"{self.name} reduces, and cannot fill a domain"
        for need in self.needs:
            if not need.is_met(problem, device):
                return ". ".join(filter(None, [f"{self.name} needs {need.text}", need.hint(problem, device)]))
        if self.smallest_group > device.max_group_size:
            return (
                f"{self.name} needs groups of {self.smallest_group} or more, "
                f"and {device.name} runs it in groups of at most {device.max_group_size}"
            )
        if not self.group_sizes(problem, device):
            return f"{self.name} needs more local memory for these values than {device.name} has"
        return None

    def group_sizes(self, problem: Problem, device: Device) -> Sequence[int]:
        """The group sizes that it can take, in ascending order."""
        largest = min(device.max_group_size, self.largest_group or device.max_group_size)
        # A CPU driver keeps the private values of a whole group on one thread's stack.
        largest = min(
            largest, limits.GROUP_PRIVATE_BYTES // (problem.fold.value_dtype.itemsize * problem.fold.span_size)
        )
        if self.local_values:
            spare = device.local_bytes - 64  # Drivers and flags take a few bytes.
            largest = min(largest, int(spare // (self.local_values * problem.fold.value_dtype.itemsize)))
        if self.power_of_two:
            return [1 << k for k in range(largest.bit_length()) if 1 << k >= self.smallest_group]
        return range(self.smallest_group, largest + 1)

    def __repr__(self) -> str:
        return f"<Strategy {self.name} ({self.family}): {self.idea}>"

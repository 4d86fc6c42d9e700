"""The cases of a task: a kernel whose launch is worked out, at one size or at awkward ones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.findings import listing
from lab.compiler import kernel_names
from lab.devices import SIMULATOR
from lab.errors import LabError
from lab.hosts.purpose.purpose import Purpose, Purposes
from lab.hosts.purpose.reading import read_purposes
from lab.hosts.stated import USUAL_GROUP, Stated, stated
from lab.hosts.task import buffers, matrix, parameters, real_sizes, shape
from lab.hosts.task.cases import case_of
from lab.hosts.task.probe import PROBED_GROUPS, Probe, element, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import is_used, may_be_for_one_group
from lab.plan import Source
from lab.problem import Fold, Problem
from lab.program import cuda_limits
from lab.report import say
from lab.runs.case import Case
from lab.runs.kernel import ALL_TASKS, TASKS, TYPES, fold_of, in_single_precision, the_kernel, with_operator
from lab.simulator import SourceError
from lab.simulator.run import require_room
from lab.strategies.laws import require_laws

_SIGNATURES = {
    "opencl": "(global const T *in, global T *out, uint n), with or without a last local T *scratch",
    "cuda": "(const T *in, T *out, unsigned n)",
}


@dataclass(frozen=True)
class Task:
    """What is None is worked out from the kernel, or swept. With no task, the kernel's own purpose is checked."""

    task: str | None
    op: Any = "sum"
    dtype: Any = None
    n: int | None = None
    group_size: int | None = None
    groups: int | None = None
    scratch: int | None = None
    kernel: str | None = None
    data: Any = None
    _: KW_ONLY
    input: str | None = None
    output: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    """Values for parameters that are no pointers."""
    is_standard: bool = False
    """Nothing is worked out. The kernel has the standard signature and one input a work-item, as exercises state."""

    def __post_init__(self) -> None:
        if self.task not in ALL_TASKS and (self.task is not None or self.is_standard):
            raise LabError(f"Unknown task {self.task!r}. Use one of {', '.join(ALL_TASKS)}, or describe the launch.")
        for name in ("n", "group_size", "groups", "scratch"):
            value, least = getattr(self, name), int(name != "n")
            if value is not None and not (isinstance(value, int | np.integer) and least <= value < 2**31):
                raise LabError(f"{name} must be a whole number from {least} to 2**31 - 1, not {value!r}.")
        if self.data is not None and self.n not in (None, np.size(self.data)):
            raise LabError(f"The data has {np.size(self.data)} values, but n is {self.n}. Leave n out.")

    @property
    def is_open(self) -> bool:
        """Nothing at all is stated."""
        options = [getattr(self, own.name) for own in fields(self) if own.default is None]
        return not (self.task or self.args) and all(value is None for value in options)

    def cases(self, source: Source) -> Iterator[Case]:
        """Smallest first."""
        reading, groups = self.reading(source), self.groups and int(self.groups)
        if reading.shape:
            yield from self._of_matrix(reading, groups)
            return
        launches = reading.launches(self._n, groups)
        for k, (n, count) in enumerate(launches, 1):
            if max(n, count) > limits.BENCHMARK_ELEMENTS:  # Up to there, a case is timed or estimated.
                require_room(max(n, count))
            case = case_of(reading, n, count, self.data, explains=not self.is_standard)
            if self._n is not None:
                yield replace(case, title="")
                continue
            if n % reading.tile and len(launches) > 1:
                case = replace(case, condition=say("with a count that fills no whole <group>"))
            if count > 1 and not groups and may_be_for_one_group(reading.kernel):
                case = replace(case, condition=say("with more than one <group>"))
            if k == len(launches) and case.assumed:
                stretched, left_out = self._stretched(reading)
                yield replace(case, assumed=replace(case.assumed, left_out=(*case.assumed.left_out, *left_out)))
                yield from stretched
            else:
                yield case

    def _of_matrix(self, reading: Reading, groups: int | None) -> Iterator[Case]:
        if self.data is not None:
            raise LabError(f"{reading.kernel.name} takes rows and columns. Give its data in a launch description.")
        whole = matrix.whole_rows(reading, self._n, groups)
        yield case_of(*whole)
        for other in () if self._n else matrix.other_shapes(whole, groups):
            case = case_of(*other)
            yield replace(case, title="", condition=say("with {title}", title=case.title))

    def _stretched(self, reading: Reading) -> tuple[list[Case], set[str]]:
        """The launches that follow a sweep, and what had to be left out of them."""
        left_out: set[str] = set()
        cases = list(real_sizes.more_inputs(reading, self.groups and int(self.groups), left_out))
        if self.task in TASKS and not (self.group_size or self.groups or self.scratch or self.args):
            cases += real_sizes.other_groups(reading, left_out)
        return cases, left_out

    @property
    def _n(self) -> int | None:
        n = self.n if self.data is None else np.size(self.data)
        return None if n is None else int(n)

    def typed(self, source: Source) -> tuple[Source, Fold]:
        """To compile a kernel that includes operator.h, some type must be guessed."""
        takes_bits = self.op == "compose" or str(self.op).startswith("bit")
        guess = np.uint32 if takes_bits else getattr(self.op, "dtype", None) or np.float32
        fold = fold_of(self.op, *[guess if self.dtype is None else self.dtype] * 2)
        return with_operator(source, fold), fold

    def reading(self, source: Source) -> Reading:
        typed, fold = self.typed(source)
        name = self.kernel or (names[0] if len(names := kernel_names(typed)) == 1 else None)
        own = Stated(name or "") if self.is_standard or not name else stated(typed, name, self.dtype, self.group_size)
        kernel = the_kernel(typed, own.kernel or None)
        if not pointers(kernel) and self.task:
            raise SourceError("compile-error", f"{kernel.name} takes no buffer, so it has no result.", kernel.sites[0])
        usual = min(USUAL_GROUP, cuda_limits.most_threads(kernel))
        size = int(self.group_size or own.group_size or math.prod((kernel.group_shape or (usual,))[:2]))
        reading = Reading(typed, kernel, own, self.task, fold, {}, size)
        reading = self._standard(reading) if self.is_standard else self._worked_out(reading)
        if self.task:
            fold = self._fold(reading)
            if fold.claims and not fold.input_dtype.names:
                numbers = np.asarray(range(1, 17) if self.data is None else self.data)
                require_laws(Problem(numbers.astype(fold.input_dtype), fold), SIMULATOR)
            typed = with_operator(source, fold)
            reading = replace(reading, fold=fold, source=typed, kernel=the_kernel(typed, kernel.name))
        if self.scratch:
            reading = replace(reading, local_sizes=dict.fromkeys(reading.local_sizes, int(self.scratch)))
        if (cell := reading.kernel.dynamic_shared) and (self.scratch or self.is_standard):
            width = reading.fold.value_dtype.itemsize if self.task else cell.size
            reading = replace(reading, shared_bytes=int(self.scratch or 0) * width or size * max(width, cell.size))
        return reading

    def _standard(self, reading: Reading) -> Reading:
        kernel, task = reading.kernel, str(self.task)
        kinds = [
            slot.space.replace("constant", "global") if slot.type.kind == "pointer" else slot.type.dtype.kind
            for slot in kernel.parameters
        ]
        if kinds[:2] != ["global"] * 2 or kinds[2:] not in (["i"], ["u"], ["i", "local"], ["u", "local"]):
            signature = _SIGNATURES[kernel.language]
            raise SourceError("compile-error", f"here, {kernel.name} must take {signature}.", kernel.sites[0])
        given, result, count, *scratch = named(kernel)
        return replace(
            reading,
            numbers={count: Number.COUNT},
            inputs=(given,),
            purposes=Purposes((Purpose(task, self.op, given, result),)),
            cells={given: (1, 0, 0), result: {"total": (0, 0, 1), "partials": (0, 1, 0)}.get(task, (1, 0, 0))},
            local_sizes=dict.fromkeys(scratch, reading.group_size),
        )

    def _worked_out(self, reading: Reading) -> Reading:
        kernel, size, names = reading.kernel, reading.group_size, list(pointers(reading.kernel))
        for name in {self.input, self.output} - {None, *names}:
            raise LabError(f"{kernel.name} has no buffer called {name}. It takes {listing(names)}.")
        is_size_open = not (self.group_size or kernel.group_shape or reading.stated.group_size)
        if reading.stated.group_size and not self.group_size:
            reading = replace(reading, size_reason=reading.stated.reason)
        if (reading := shape.with_tile(reading, is_size_open)).across < reading.group_size:
            size, is_size_open = reading.group_size, False
        # A very small group shows too little.
        is_fixed = kernel.group_shape or reading.stated.group_size or reading.across < size
        probed = size if is_fixed else max(size, USUAL_GROUP)
        reading = parameters.with_numbers(replace(reading, group_size=probed), self.args)
        trial = reading.probe(PROBED_GROUPS * probed * reading.components)
        reading = replace(buffers.with_inputs(reading, trial, self.input), group_size=size)
        reading = shape.with_large_built_in_length(reading, trial, self._n)
        reading = shape.with_built_in_size(reading) if is_size_open else reading
        if reading.shape:
            reading, n, groups = matrix.whole_rows(reading, None, None)
            trial = reading.probe(n, groups)
            reading = replace(buffers.with_cells(reading, trial, n), cells=reading.cells)
        else:
            reading = self._in_groups(reading, is_size_open)
            groups = 1 if reading.is_one_group else PROBED_GROUPS
            n = reading.fixed_size or groups * reading.tile
            groups = reading.groups_for(n)
            n = max(4 * n, USUAL_GROUP) if reading.loops else n
            trial = reading.probe(n, groups)
            if (
                trial.has_rival_stores
                and not (ramp := replace(reading, has_places=True).probe(n, groups)).has_rival_stores
            ):
                reading, trial = replace(reading, has_places=True), ramp
            reading = buffers.with_cells(shape.with_local_sizes(reading, trial), trial, n)
        if self.task:
            return buffers.with_task(reading, trial, n, groups, self.output, self.op)
        return _with_purposes(reading, trial, n, groups)

    def _in_groups(self, reading: Reading, is_size_open: bool) -> Reading:
        reading = shape.with_inputs_a_group(reading)
        if self.groups not in (None, 1):
            reading = replace(reading, one_group_reason="")
        reading = shape.with_count_of_a_group(reading)
        if reading.is_one_group and reading.has_count:  # What else could the only number of such a kernel be?
            reading = replace(reading, unsure=tuple(set(reading.unsure) - set(reading.having(Number.COUNT))))
        for name in reading.having(Number.COUNT):
            is_idle = not is_used(reading.kernel, named(reading.kernel)[name])
            if name in reading.unsure or (is_idle and (reading.stated.groups or not self.task)):
                reading = replace(reading, whole_groups_reason=f"{name} does not limit what it reads")
        if reading.is_one_group and not reading.loops and is_size_open and not reading.size_reason and self._n:
            needed = -(-self._n // reading.per_item)
            enough = needed if reading.whole_groups_reason else 1 << (needed - 1).bit_length()
            enough = min(enough, cuda_limits.most_threads(reading.kernel))
            reading = replace(reading, group_size=enough, size_reason=", which is enough for the inputs")
        return reading

    def _fold(self, reading: Reading) -> Fold:
        """The output may have a wider type than the input."""
        slots = pointers(reading.kernel)
        given, result = slots[reading.inputs[0]], slots[reading.purposes.known[0].output]
        dtype = element(given) if self.dtype is None and element(given).name in TYPES else reading.fold.input_dtype
        own, other = (np.dtype(in_single_precision(one)) for one in (dtype, element(result)))
        # CUDA's only atomicAdd for 64-bit integers is unsigned, and signed values wrap around in it just the same.
        wraps = own.kind == "i" and other.kind == "u" and self.op == "sum"
        widens = not own.names and not other.names and (wraps or np.can_cast(own, other, "same_kind")) and own != other
        fold = fold_of(
            self.op, dtype, other if widens and other.itemsize >= own.itemsize and not self.is_standard else own
        )
        for slot, wanted in ((given, fold.input_dtype), (result, fold.value_dtype)):
            held = np.dtype(in_single_precision(element(slot)))
            is_narrow = slot is result and held == fold.part.operand_dtype
            if not is_narrow and (held.itemsize != wanted.itemsize if wanted.names else held != wanted):
                raise LabError(
                    f"The kernel's parameter {slot.name} holds {element(slot)}, but the task is in {wanted}. "
                    "Make them agree, or describe the launch."
                )
        return fold


def _with_purposes(reading: Reading, trial: Probe, n: int, groups: int) -> Reading:
    """Only those of the inputs whose size is known. If the reads just stop short, the guess may be at fault."""
    purposes = read_purposes(case_of(reading, n, groups).plan) or Purposes()
    known, cells = [], dict(reading.cells)
    for purpose in purposes.known:
        read = trial.consumed(purpose.input)
        if read[-1] + 1 == len(read) < n - 1 or np.dot(cells.get(purpose.input, (0, 0, 0)), (n, groups, 1)) != n:
            continue
        if purpose.task in ("partials", "block-totals") and not purpose.step:
            each, rest = divmod(trial.extent(purpose.output), groups)
            cells[purpose.output] = (0, each, 0) if not rest else cells.get(purpose.output, (1, 0, 0))
        known.append(purpose)
    keeps_inputs = purposes.keeps_inputs or len(known) < len(purposes.known)
    return replace(reading, purposes=replace(purposes, known=tuple(known), keeps_inputs=keeps_inputs), cells=cells)

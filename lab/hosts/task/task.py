"""The cases of a task: a kernel whose launch is worked out, at one size or at awkward ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from lab import limits
from lab.compiler import launch_hints
from lab.compiler.cuda.hints import Hints
from lab.devices import SIMULATOR
from lab.errors import LabError
from lab.hosts.task import doubts, hints, parameters, real_sizes, shape
from lab.hosts.task.cases import case_of
from lab.hosts.task.probe import element, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.plan import Source
from lab.problem import Fold, Problem
from lab.program import cuda_limits
from lab.program import instructions as ir
from lab.runs.case import Case
from lab.runs.kernel import TASKS, TYPES, fold_of, in_single_precision, the_kernel, with_operator
from lab.simulator import SourceError
from lab.simulator.run import require_room
from lab.strategies.laws import require_laws

_SIGNATURES = {
    "opencl": "(global const T *in, global T *out, uint n), with or without a last local T *scratch",
    "cuda": "(const T *in, T *out, unsigned n)",
}


@dataclass(frozen=True)
class Task:
    """What is None is worked out from the kernel, or swept. With no task, only hazards are looked for."""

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
        if self.task not in TASKS and (self.task is not None or self.is_standard):
            raise LabError(f"Unknown task {self.task!r}. Use one of {', '.join(TASKS)}, or describe the launch.")
        for name in ("n", "group_size", "groups", "scratch"):
            value, least = getattr(self, name), int(name != "n")
            if value is not None and not (isinstance(value, int | np.integer) and least <= value < 2**31):
                raise LabError(f"{name} must be a whole number from {least} to 2**31 - 1, not {value!r}.")
        if self.data is not None and self.n not in (None, np.size(self.data)):
            raise LabError(f"The data has {np.size(self.data)} values, but n is {self.n}. Leave n out.")

    def cases(self, source: Source) -> Iterator[Case]:
        """Smallest first."""
        reading = self.reading(source)
        launches = reading.launches(self._n, self.groups and int(self.groups))
        for k, (n, groups) in enumerate(launches, 1):
            if max(n, groups) > limits.BENCHMARK_ELEMENTS:  # Up to there, a case is timed or estimated.
                require_room(max(n, groups))
            case = case_of(reading, n, groups, self.data, explains=not self.is_standard)
            if self._n is not None:
                yield replace(case, title="")
            elif k < len(launches) or case.assumed is None:
                yield case
            else:
                stretched, left_out = self._stretched(reading)
                yield replace(case, assumed=replace(case.assumed, left_out=(*case.assumed.left_out, *left_out)))
                yield from stretched

    def _stretched(self, reading: Reading) -> tuple[list[Case], set[str]]:
        """The launches that follow a sweep, and what had to be left out of them."""
        left_out: set[str] = set()
        cases = list(real_sizes.more_inputs(reading, self.groups and int(self.groups), left_out))
        if not (self.group_size or self.groups or self.scratch or self.args):
            cases += real_sizes.other_groups(reading, left_out)
        return cases, left_out

    @property
    def _n(self) -> int | None:
        n = self.n if self.data is None else np.size(self.data)
        return None if n is None else int(n)

    def reading(self, source: Source) -> Reading:
        # To compile a kernel that includes operator.h, some type must be guessed.
        takes_bits = self.op == "compose" or str(self.op).startswith("bit")
        guess = np.uint32 if takes_bits else getattr(self.op, "dtype", None) or np.float32
        fold = fold_of(self.op, *[guess if self.dtype is None else self.dtype] * 2)
        typed = with_operator(source, fold)
        kernel = the_kernel(typed, hints.instantiated(typed, self.kernel, self.dtype, self.group_size))
        if not pointers(kernel):
            raise SourceError("compile-error", f"{kernel.name} takes no buffer, so it has no result.", kernel.sites[0])
        usual = min(shape.USUAL_GROUP, cuda_limits.most_threads(kernel))
        size = int(self.group_size or (kernel.group_shape or (usual,))[0])
        own = Hints(kernel.name) if self.is_standard else launch_hints(typed, kernel.name)
        own = own if self.group_size else hints.checked(own, kernel, source.name, bool(self.scratch))
        if self.is_standard:
            reading = self._standard(typed, kernel, fold, size)
        else:
            reading = self._worked_out(typed, kernel, fold, int(self.group_size or own.group_size or size), own)
        if self.scratch:
            reading = replace(reading, local_sizes=dict.fromkeys(reading.local_sizes, int(self.scratch)))
        if self.task is None:
            return hints.with_shared_memory(reading, own, self.scratch)
        fold = self._fold(reading)
        if fold.claims and not fold.input_dtype.names:
            numbers = np.asarray(range(1, 17) if self.data is None else self.data)
            require_laws(Problem(numbers.astype(fold.input_dtype), fold), SIMULATOR)
        typed = with_operator(source, fold)
        reading = replace(reading, fold=fold, source=typed, kernel=the_kernel(typed, kernel.name))
        return hints.with_shared_memory(reading, own, self.scratch)

    def _standard(self, source: Source, kernel: ir.Kernel, fold: Fold, size: int) -> Reading:
        kinds = [
            slot.space.replace("constant", "global") if slot.type.kind == "pointer" else slot.type.dtype.kind
            for slot in kernel.parameters
        ]
        if kinds[:2] != ["global"] * 2 or kinds[2:] not in (["i"], ["u"], ["i", "local"], ["u", "local"]):
            signature = _SIGNATURES[source.language]
            raise SourceError("compile-error", f"here, {kernel.name} must take {signature}.", kernel.sites[0])
        given, result, count, *scratch = named(kernel)
        local_sizes = dict.fromkeys(scratch, size)
        return Reading(source, kernel, self.task, fold, (given,), result, {count: Number.COUNT}, size, local_sizes)

    def _worked_out(self, source: Source, kernel: ir.Kernel, fold: Fold, size: int, own: Hints) -> Reading:
        for name in (self.input, self.output):
            parameters.require_pointer(kernel, name)
        probed_size = size if kernel.group_shape or own.group_size else max(size, shape.USUAL_GROUP)
        numbers, trial = parameters.read_numbers(source, kernel, self.args, probed_size, hints.passed(kernel, own))
        if self.input or self.task:
            inputs = [self.input or parameters.the_input(kernel, trial)]
        else:
            inputs = parameters.read_inputs(kernel, trial)
        reading = Reading(source, kernel, self.task, fold, tuple(inputs), self.output, numbers, size)
        is_size_open = not self.group_size and not kernel.group_shape and not own.group_size
        if own.group_size and not self.group_size:
            reading = replace(reading, size_reason=hints.size_reason(own))
        reading = shape.with_large_built_in_length(reading, trial, self._n)
        reading = shape.with_inputs_a_group(shape.with_built_in_size(reading) if is_size_open else reading)
        reading = replace(reading, is_one_group=reading.is_one_group and self.groups in (None, 1))
        reading = shape.with_one_warp(reading) if is_size_open else reading
        reading = hints.with_built_in_share(shape.with_count_of_a_group(reading), own)
        if reading.is_one_group and not reading.loops and is_size_open and not reading.size_reason and self._n:
            needed = -(-self._n // reading.per_item)
            enough = needed if reading.whole_groups_reason else 1 << (needed - 1).bit_length()
            enough = min(enough, cuda_limits.most_threads(kernel))
            reading = replace(reading, group_size=enough, size_reason=", which is enough for the inputs")
        groups = 1 if reading.is_one_group else parameters.PROBED_GROUPS
        trial = shape.probe(reading, groups * reading.tile, groups)
        reading = shape.with_local_sizes(reading, trial).doubting(*doubts.of_launch(reading, self._n is None))
        if self.task is None:
            others = [name for name in pointers(kernel) if name not in inputs]
            return replace(reading, output=others[0] if others else None)
        output = self.output or parameters.the_output(kernel, trial, self.task, inputs[0])
        reading = shape.with_places(replace(reading, output=output), trial, groups)
        return reading.doubting(*doubts.of_task(reading, trial)) if self.groups != 1 else reading

    def _fold(self, reading: Reading) -> Fold:
        """The output may have a wider type than the input."""
        slots = pointers(reading.kernel)
        given, result = slots[reading.inputs[0]], slots[reading.output or reading.inputs[0]]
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

"""Binds a launch's arguments, and runs its groups in waves."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np

from lab import limits
from lab.errors import LabError
from lab.plan import Argument, Inside, Launch, Local
from lab.program import cuda_limits
from lab.program import instructions as ir
from lab.program.errors import SourceError
from lab.report import say
from lab.simulator.machine.interleaving import STRANDS
from lab.simulator.machine.memory import Cells, pointer_to, region_of
from lab.simulator.machine.recorder import Recorder
from lab.simulator.machine.state import Running
from lab.simulator.machine.stretches import Stretches
from lab.simulator.machine.wave import Wave
from lab.simulator.recording import LaunchRecord, Region
from lab.simulator.schedule import Schedule

_WAVE_ITEMS = 65_536
_WAVE_BYTES = 32 * 1024**2


def run_launch(
    launch: Launch, kernel: ir.Kernel, buffers: list[Cells], schedule: Schedule, recorder: Recorder, ticks: int | None
) -> None:
    _check_shape(launch, kernel)
    width, shared = kernel.warp_width or schedule.warp_width, {cells.index: cells for cells in buffers}
    elements = max((cells.region.size for cells in buffers), default=0)
    last, latest = (recorder.tick + most for most in _most_ticks(launch, schedule, elements, ticks))
    running = Running(launch, kernel, schedule, recorder, width, len(recorder.sites), last, latest, elements, shared)
    record = LaunchRecord(kernel.name, running.group_size, math.prod(running.grid), width, warnings=kernel.warnings)
    record.parameters = tuple(parameter.name for parameter in kernel.parameters)
    first_site = running.first_site
    record.loops = {first_site + site: first_site + loop for site, loop in kernel.loop_sites.items()}
    record.halvings = {first_site + site for site in kernel.halvings}
    recorder.sites += kernel.sites
    record.polling_loops = tuple(frozenset(first_site + site for site in loop) for loop in kernel.polling_loops)
    recorder.launches.append(record)
    for cells in buffers:
        cells.atomic_steps = None
    if len(launch.args) != len(kernel.parameters):
        names = ", ".join(parameter.name for parameter in kernel.parameters)
        raise LabError(
            f"The kernel {kernel.name} takes {len(kernel.parameters)} arguments ({names}), not {len(launch.args)}."
        )
    for parameter, argument in zip(kernel.parameters, launch.args, strict=True):
        running.presets.update(zip(parameter.registers, _bind(running, parameter, argument), strict=True))
    for array in kernel.arrays:
        running.presets[array.registers[0]] = address = _add_array(running, array)
        if array.space == "constant":
            running.read_only.add(int(region_of(address)))
    resident = max(record.groups, 1) if kernel.is_cooperative else schedule.resident or _groups_that_fit(running)
    _run_waves(running, resident)


def _most_ticks(launch: Launch, schedule: Schedule, elements: int, asked: int | None) -> tuple[int, int]:
    """How many instructions a launch may run: as a rule, and with a loop that is on course to end."""
    scale, strands = max(elements, math.prod(launch.global_size)), STRANDS if schedule.interleaved else 1
    usual = strands * (asked or min(limits.BASE_TICKS + limits.TICKS_PER_ELEMENT * scale, limits.MOST_TICKS))
    return usual, usual if asked else max(usual, limits.LONG_LOOP_TICKS)


def _check_shape(launch: Launch, kernel: ir.Kernel) -> None:
    whole, group = launch.global_size, launch.local_size
    if not 1 <= len(whole) == len(group) <= 3 or min(group) < 1 or min(whole) < 0 or any(np.remainder(whole, group)):
        raise LabError(
            say(
                "The global size {whole} must be a multiple of the <group> size {group}, in one to three dimensions.",
                whole=whole,
                group=group,
            )
        )
    if kernel.language == "cuda" and not launch.fits_a_device:
        grid = tuple(size // part for size, part in zip(whole, group, strict=True))
        if reason := cuda_limits.refusal(kernel, grid, group, launch.shared_bytes):
            raise SourceError("invalid-launch", reason, kernel.sites[0])
    if math.prod(group) > limits.GROUP_SIZE and not launch.fits_a_device:
        raise LabError(
            say(
                "A <group> of {size} <work-items> is too large: 1 to {most} are allowed.",
                size=math.prod(group),
                most=limits.GROUP_SIZE,
            )
        )
    if kernel.group_shape not in (None, (*group, 1, 1)[:3]):
        raise LabError(
            say(
                "The kernel {kernel} requires <groups> of {group_shape}, not {group}.",
                kernel=kernel.name,
                group_shape=kernel.group_shape,
                group=group,
            )
        )
    if (len(launch.sample) * math.prod(group) if launch.sample else math.prod(whole)) > limits.WORK_ITEMS:
        raise SourceError(
            "step-limit",
            say("the launch has more than the limit of {work_items:,} <work-items>.", work_items=limits.WORK_ITEMS),
        )


def _bind(running: Running, parameter: ir.Slot, argument: Argument) -> list[Any]:
    is_pointer = parameter.type.kind == "pointer"
    if isinstance(argument, Local) and is_pointer and parameter.space == "local":
        return [_add_region(running, parameter.name, "local", argument.dtype, argument.size)]
    if isinstance(argument, str) and is_pointer and parameter.space != "local":
        for cells in running.shared.values():
            if cells.region.name == argument and cells.region.space == "global":
                return [pointer_to(cells.index) + (argument.offset if isinstance(argument, Inside) else 0)]
        raise LabError(f"There is no buffer called {argument!r}.")
    if isinstance(argument, np.void) and is_pointer and not argument.nbytes:
        return [np.int64(0)]
    if isinstance(argument, np.generic) and not is_pointer and argument.nbytes == parameter.type.size:
        return [np.frombuffer(argument.tobytes(), leaf.dtype, 1, leaf.offset)[0] for leaf in parameter.type.leaves]
    wanted = f"a value of {parameter.type.size} bytes"
    if is_pointer:
        wanted = say("<local memory>") if parameter.space == "local" else "a buffer"
    raise LabError(
        say(
            "The parameter {name} of {kernel} takes {wanted}, not {given}.",
            name=parameter.name,
            kernel=running.kernel.name,
            wanted=wanted,
            given=repr(argument),
        )
    )


def _add_array(running: Running, array: ir.Slot) -> Any:
    dtype, launch = array.type.numpy, running.launch
    is_dynamic = array.space == "dynamic"
    size = (launch.shared_bytes if is_dynamic else array.type.size) // max(dtype.itemsize, 1)
    if array.space in ("global", "constant") and running.kernel.language == "cuda":
        # A buffer that is named like a variable, and is no argument, stands for it.
        passed = {argument for argument in launch.args if type(argument) is str}
        for cells in running.shared.values():
            if cells.region.name == array.name and cells.region.launch is None and array.name not in passed:
                return pointer_to(cells.index)
    if is_dynamic:
        address, regions = _add_region(running, array.name, "local", dtype, size), running.recorder.regions
        regions[-1] = regions[-1]._replace(dynamic_names=tuple(running.kernel.dynamic_names))
        return address
    if array.space != "global":
        return _add_region(running, array.name, array.space, dtype, size, _contents(running, array))
    variables, key = running.recorder.device_variables, (launch.source, array.name, array.type.size)
    if key not in variables or variables[key].index in running.shared:
        _add_region(running, array.name, "global", dtype, size, _contents(running, array))
        variables[key] = running.shared[len(running.recorder.regions) - 1]
    cells = running.shared[variables[key].index] = variables[key]
    cells.atomic_steps = None
    return pointer_to(cells.index)


def _contents(running: Running, array: ir.Slot) -> bytes:
    """The arrays that it points into come before it."""
    contents = bytearray(array.contents)
    for offset, address in array.pointers:
        np.frombuffer(contents, np.int64, 1, offset)[:] += running.presets[address].item()
    return bytes(contents)


def _add_region(running: Running, name: str, space: str, dtype: np.dtype[Any], size: int, contents: bytes = b"") -> Any:
    recorder = running.recorder
    index, region = len(recorder.regions), Region(name, space, dtype, size, len(recorder.launches) - 1)
    recorder.regions.append(region)
    if space in ("constant", "global"):
        running.shared[index] = Cells(index, region, 1, recorder.tracing)
        running.shared[index].fill(np.frombuffer(contents, np.uint8))
        return pointer_to(index)
    running.own_regions.append(index)
    limit = limits.LOCAL_BYTES if space == "local" else limits.PRIVATE_BYTES
    fits_a_device = running.launch.fits_a_device or running.kernel.language == "cuda"  # CUDA has limits of its own.
    if _bytes_in(running, space) > limit and not (space == "local" and fits_a_device):
        raise SourceError("step-limit", f"with `{name}`, {space} memory is larger than the limit of {limit:,} bytes.")
    return pointer_to(index)


def _bytes_in(running: Running, space: str) -> int:
    regions = (running.recorder.regions[index] for index in running.own_regions)
    return sum(region.size * region.dtype.itemsize for region in regions if region.space == space)


def _groups_that_fit(running: Running) -> int:
    size = running.group_size
    bytes_a_group = _bytes_in(running, "local") + size * _bytes_in(running, "private")
    return max(min(_WAVE_ITEMS // size, _WAVE_BYTES // max(bytes_a_group, 1)), 1)


def _run_waves(running: Running, resident: int) -> None:
    """A wave runs to its end, unless it can only wait. Then further groups are let in, and the waves take turns."""
    sample = running.launch.sample
    groups = np.array(sample) if sample else running.schedule.arrange(math.prod(running.grid))
    starts = deque(range(0, len(groups), resident))
    waiting: deque[Wave] = deque()
    stretches = Stretches(running)
    while starts or waiting:
        wave = Wave(stretches, groups[(start := starts.popleft()) : start + resident]) if starts else waiting.popleft()
        if wave.run():
            running.groups_done += wave.resident.count // running.group_size
            running.tell_progress()
        else:
            waiting.append(wave)
            if not starts and all(other.stuck_at == running.changes for other in waiting):
                wave.loops.stop(repeats=True)
        if wave.resident.screen:
            wave.resident.screen.flush()
        if not waiting:
            running.recorder.end_wave()

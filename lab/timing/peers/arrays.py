"""`strategy="auto"` against its peers, from NumPy array to result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from lab import library
from lab.devices import Device, execute
from lab.plan import Array
from lab.problem import sample
from lab.timing.peers.contest import LAB, Entrant, compete, equals, require_packages
from lab.timing.peers.memory import peak_growth
from lab.timing.report import count
from lab.timing.results import NUMPY, Target
from lab.timing.roof import copy_plan, read_is_right, read_plan
from lab.timing.sampling import Budget
from lab.timing.workload import exact_data

READ, COPY, NUMBA = "a kernel that only reads", "a parallel copy", "parallel Numba"
SAME_BYTES = "parallel Numba's sum of the same bytes"
SMALL_SIZE = 1000


@dataclass(frozen=True)
class Arena:
    """What all rows of the table share. `size` is a power of two."""

    device: Device
    size: int
    budget: Budget

    @cached_property
    def x(self) -> Array:
        return exact_data("sum", (self.size,), "float32")

    def title(self, work: str) -> str:
        return f"{work} of {count(self.size)} float32"

    def reduction(self, op: str, by_numpy: Callable[[], Any], x: Array, axis: int | None = None) -> dict[str, Entrant]:
        is_right = equals(by_numpy())
        by_lab = partial(library.reduce, x, op, axis=axis, device=self.device)
        return {LAB: Entrant(by_lab, is_right), NUMPY: Entrant(by_numpy, is_right)}

    def numba_sum(self) -> Entrant:
        """Like the lab, it uses every core and waits for the memory. NumPy uses one core."""
        require_packages("numba")
        from lab.timing.peers.compiled import parallel_sum

        return Entrant(partial(parallel_sum, self.x), equals(self.x.sum()))

    def reading(self) -> Entrant:
        words = self.x.view(np.uint32)
        plan = read_plan(words, self.device)
        return Entrant(lambda: execute(plan, self.device)["out"], partial(read_is_right, words))


def headline(arena: Arena) -> Iterator[Target]:
    """`lab.reduce(x)` against `x.sum()`, which needs no extra."""
    contest = compete(arena.title("sum"), arena.reduction("sum", arena.x.sum, arena.x), arena.budget)
    yield contest.time_against(NUMPY, 0.5)


def sums(arena: Arena) -> Iterator[Target]:
    require_packages("numba", "mako")
    x = arena.x
    entrants = arena.reduction("sum", x.sum, x)
    entrants["pyopencl.array.sum"] = Entrant(partial(_pyopencl_sum, x, arena.device), entrants[LAB].is_right)
    contest = compete(arena.title("sum"), {**entrants, NUMBA: arena.numba_sum(), READ: arena.reading()}, arena.budget)
    for peer, goal in {READ: 0.9, NUMBA: 0.95, NUMPY: 2.3, "pyopencl.array.sum": 10}.items():
        yield contest.speed_against(peer, goal)


def _pyopencl_sum(x: Array, device: Device) -> Any:
    """Like the lab, it reads the caller's array where it lies if the device is a CPU."""
    import pyopencl as cl
    import pyopencl.array as cl_array

    from lab.devices.opencl import queue_of

    queue, how = queue_of(device), cl.mem_flags.USE_HOST_PTR if device.kind == "cpu" else cl.mem_flags.COPY_HOST_PTR
    memory = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | how, hostbuf=x)
    return cl_array.sum(cl_array.Array(queue, x.shape, x.dtype, data=memory)).get()


def extreme(op: str, arena: Arena) -> Iterator[Target]:
    own = arena.reduction(op, getattr(arena.x, op), arena.x)[LAB]
    yield compete(arena.title(op), {LAB: own, READ: arena.reading()}, arena.budget).speed_against(READ, 0.9)


def minmax(arena: Arena) -> Iterator[Target]:
    own = arena.reduction("minmax", lambda: (arena.x.min(), arena.x.max()), arena.x)[LAB]
    contest = compete(arena.title("minmax"), {LAB: own, SAME_BYTES: arena.numba_sum()}, arena.budget)
    yield contest.speed_against(SAME_BYTES, 0.85)


def scans(arena: Arena) -> Iterator[Target]:
    require_packages("numba")
    from lab.timing.peers.compiled import serial_scan

    x, out = arena.x, np.zeros_like(arena.x)
    prefixes, copy = np.cumsum(x), copy_plan(x.view(np.uint32), out.view(np.uint32), arena.device)

    def wrote(expected: Array, _: object) -> bool:
        """All write to one array, which is wiped so that none is credited with another's result."""
        is_right = np.array_equal(out, expected)
        out.fill(np.nan)
        return is_right

    entrants = {
        LAB: Entrant(partial(library.scan, x, out=out, device=arena.device), partial(wrote, prefixes)),
        "np.cumsum": Entrant(partial(np.cumsum, x, out=out), partial(wrote, prefixes)),
        "serial Numba": Entrant(partial(serial_scan, x, out), partial(wrote, prefixes)),
        COPY: Entrant(partial(execute, copy, arena.device), partial(wrote, x)),
    }
    contest = compete(arena.title("scan") + " into out=", entrants, arena.budget)
    yield contest.speed_against("np.cumsum", 10)
    yield contest.speed_against("serial Numba", 1.5)
    yield contest.time_against(COPY, 1.75)


def cube(arena: Arena) -> Iterator[Target]:
    side = 1 << -(-(arena.size.bit_length() - 1) // 3)
    return _each_axis(arena, arena.x.reshape(-1, side, side), SAME_BYTES, 0.85)


def narrow(arena: Arena) -> Iterator[Target]:
    return _each_axis(arena, arena.x.reshape(-1, 4), NUMPY, 10)


def _each_axis(arena: Arena, x: Array, peer: str, goal: float) -> Iterator[Target]:
    for axis in range(x.ndim):
        work = f"sum along axis {axis} of {' × '.join(map(count, x.shape))} float32"
        entrants = arena.reduction("sum", partial(x.sum, axis=axis), x, axis)
        pair = {LAB: entrants[LAB], peer: entrants[NUMPY] if peer == NUMPY else arena.numba_sum()}
        yield compete(work, pair, arena.budget).speed_against(peer, goal)


def small_call(arena: Arena) -> Iterator[Target]:
    """The bare launch has its kernel, its arguments and its buffers ready, and reads 64 words."""
    import pyopencl as cl

    from lab.devices.opencl import Run

    x, words = arena.x[:SMALL_SIZE], np.arange(64, dtype=np.uint32)
    plan = read_plan(words, arena.device)
    run = Run(plan, arena.device)
    run.build()
    run.upload()
    run.launch()
    (launch,), (kernel,), result = plan.launches, run.kernels, np.zeros_like(run.read()["out"])

    def bare() -> Array:
        cl.enqueue_nd_range_kernel(run.queue, kernel, launch.global_size, launch.local_size)
        cl.enqueue_copy(run.queue, result, run.memory["out"])
        return result

    peer = "a bare launch and read-back"
    entrants = {LAB: arena.reduction("sum", x.sum, x)[LAB], peer: Entrant(bare, partial(read_is_right, words))}
    yield compete(f"a warm sum of {x.size:,} float32", entrants, arena.budget).time_against(peer, 5)


def accuracy(arena: Arena) -> Iterator[Target]:
    x = sample("fractions", arena.size, "float32")
    exact = float(x.sum(dtype=np.float64))
    error = abs(float(library.reduce(x, device=arena.device)) - exact) / exact
    work = f"sum of {count(x.size)} uniform float32"
    yield Target(work, "relative error", error, "at most", 1e-6, "", "against a sum in float64")
    x[x.size // 3] = np.nan
    ops = ("sum", "min", "max", "minmax")
    lost = sum(not np.isnan(library.reduce(x, op, device=arena.device)).all() for op in ops)
    yield Target("the same with one NaN", "operators that lose the NaN", lost, "at most", 0, "", ", ".join(ops))


def extra_memory(arena: Arena) -> Iterator[Target]:
    require_packages("psutil")
    x, out = arena.x, np.ones_like(arena.x)
    calls = {
        arena.title("sum"): partial(library.reduce, x, device=arena.device),
        arena.title("scan") + " into out=": partial(library.scan, x, out=out, device=arena.device),
    }
    for work, call in calls.items():
        call()
        grown = peak_growth(call)
        yield Target(
            work, "extra memory", 100 * grown / x.nbytes, "at most", 5, "%", f"{grown:,} of {x.nbytes:,} bytes"
        )

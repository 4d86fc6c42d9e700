"""The lab's speed targets, measured against NumPy, Numba, pyopencl and CuPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lab.devices import Device
from lab.errors import LabError
from lab.timing.peers import arrays, gpu
from lab.timing.results import Target
from lab.timing.sampling import Budget
from lab.timing.workload import require_size

ROWS: dict[str, Callable[[arrays.Arena], Iterator[Target]]] = {
    "sum": arrays.sums,
    "min": partial(arrays.extreme, "min"),
    "max": partial(arrays.extreme, "max"),
    "minmax": arrays.minmax,
    "scan": arrays.scans,
    "cube": arrays.cube,
    "narrow": arrays.narrow,
    "small": arrays.small_call,
    "accuracy": arrays.accuracy,
    "memory": arrays.extra_memory,
    "cupy": gpu.against_cupy,
}
SIZE, CUPY_SIZE, LEAST_SIZE = 2**26, 2**28, 2**10


def compare_with_peers(
    rows: Sequence[str], device: Device, budget: Budget, size: int | None = None
) -> Iterator[Target]:
    """The targets of some ROWS, as they are measured. They are stated for SIZE elements, and CuPy's for CUPY_SIZE."""
    if unknown := [row for row in rows if row not in ROWS]:
        raise LabError(f"There is no row {unknown[0]!r}. Use some of {', '.join(ROWS)}.")
    if size is not None and (require_size(size) < LEAST_SIZE or size.bit_count() != 1):
        raise LabError(f"The peers cannot be compared on {size:,} elements. Use a power of two from {LEAST_SIZE:,} on.")
    arena = arrays.Arena(device, size or SIZE, budget)
    for row in rows:
        yield from ROWS[row](arrays.Arena(device, size or CUPY_SIZE, budget) if row == "cupy" else arena)

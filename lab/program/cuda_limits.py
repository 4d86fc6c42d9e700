"""The limits that NVIDIA's guide gives for a kernel and its launch. They are the same on every device since Volta."""

from __future__ import annotations

import math

from lab.program.instructions import Kernel

THREADS = 1024
BLOCK, GRID = (1024, 1024, 64), (2**31 - 1, 65_535, 65_535)
CONSTANT_BYTES = 64 * 1024
SHARED_BYTES = 48 * 1024
"""Static and dynamic together, unless the host opts in to more dynamic memory."""
OPTED_SHARED_BYTES = 227 * 1024
"""This one depends on the device. It is the most that any has."""


def static_shared_bytes(kernel: Kernel) -> int:
    return sum(array.type.size for array in kernel.arrays if array.space == "local")


def most_threads(kernel: Kernel) -> int:
    return min(kernel.most_threads or THREADS, THREADS)


def most_dynamic_bytes(kernel: Kernel) -> int:
    if kernel.opted_bytes is None:
        return SHARED_BYTES - static_shared_bytes(kernel)
    return min(kernel.opted_bytes, OPTED_SHARED_BYTES - static_shared_bytes(kernel))


def refusal(kernel: Kernel, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int) -> str | None:
    """Why a device would not start this launch."""
    threads = math.prod(block)
    if threads > THREADS:
        return f"a block has {threads:,} threads, and CUDA allows {THREADS:,}. Use more blocks of fewer threads."
    if threads > most_threads(kernel):
        return (
            f"a block has {threads:,} threads, and the __launch_bounds__ of {kernel.name} allow "
            f"{kernel.most_threads:,}. Launch smaller blocks, or raise the bound."
        )
    for what, parts, sizes, limits in (("a block", "threads", block, BLOCK), ("the grid", "blocks", grid, GRID)):
        for axis, size, limit in zip("xyz", sizes, limits, strict=False):
            if size > limit:
                advice = "Use a loop over the grid" if axis == "x" else "Put the longest side along x"
                return f"{what} has {size:,} {parts} along {axis}, and CUDA allows {limit:,}. {advice}."
    if shared_bytes <= (most := most_dynamic_bytes(kernel)):
        return None
    asked = f"the launch asks for {shared_bytes:,} bytes of dynamic shared memory"
    if shared_bytes + static_shared_bytes(kernel) > OPTED_SHARED_BYTES:
        return f"{asked}, and no device gives a block more than {OPTED_SHARED_BYTES >> 10} KiB in all. Use less."
    return (
        f"{asked}, and {kernel.name} may have {most:,}. Use less, or opt in before the launch with "
        f"cudaFuncSetAttribute({kernel.name}, cudaFuncAttributeMaxDynamicSharedMemorySize, {shared_bytes})."
    )

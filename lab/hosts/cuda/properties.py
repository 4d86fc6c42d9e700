"""What a program learns when it asks about its GPU, and which launches that GPU takes."""

from __future__ import annotations

import math
from copy import copy

from lab.errors import LabError
from lab.gpus import Gpu
from lab.hosts.cuda.errors import Code, Failure
from lab.program import cuda_limits
from lab.program.instructions import Kernel
from lab.report import say

_BUS_BITS = 256
"""The data sheet has only the bandwidth. The memory's clock is made to give that on a bus of this width."""
_OF_EVERY_GPU = {
    "TotalConstantMemory": cuda_limits.CONSTANT_BYTES,
    "MaxPitch": 2**31 - 1, "TextureAlignment": 512, "MaxRegistersPerBlock": 65_536,
    "MaxRegistersPerMultiprocessor": 65_536, "GlobalMemoryBusWidth": _BUS_BITS, "AsyncEngineCount": 2,
    **{f"MaxBlockDim{axis}": most for axis, most in zip("XYZ", cuda_limits.BLOCK, strict=True)},
    **{f"MaxGridDim{axis}": most for axis, most in zip("XYZ", cuda_limits.GRID, strict=True)},
    **dict.fromkeys(("GpuOverlap", "CanMapHostMemory", "ConcurrentKernels", "UnifiedAddressing", "ManagedMemory"), 1),
    **dict.fromkeys(("ConcurrentManagedAccess", "CooperativeLaunch", "MemoryPoolsSupported"), 1),
}  # fmt: skip


def properties(gpu: Gpu) -> dict[str, int]:
    """By the name of the attribute, after `cudaDevAttr`. Any other is 0."""
    if gpu.warp_width != 32:
        raise LabError(f"The {gpu.name} has warps of {gpu.warp_width} lanes, so it runs no CUDA. Name another GPU.")
    major, minor = divmod(gpu.compute_capability, 10)
    return _OF_EVERY_GPU | {
        "MaxThreadsPerBlock": gpu.largest_group,
        "WarpSize": gpu.warp_width,
        "ClockRate": round(gpu.megahertz * 1000),
        "MemoryClockRate": round(gpu.gigabytes_per_second * 1e6 / (2 * _BUS_BITS / 8)),
        "MultiProcessorCount": gpu.multiprocessors,
        "MaxThreadsPerMultiProcessor": gpu.resident_items,
        "MaxBlocksPerMultiprocessor": gpu.resident_groups,
        "MaxSharedMemoryPerBlock": min(cuda_limits.SHARED_BYTES, _opted_bytes(gpu)),
        "MaxSharedMemoryPerBlockOptin": _opted_bytes(gpu),
        "MaxSharedMemoryPerMultiprocessor": gpu.local_kibibytes * 1024,
        "ComputeCapabilityMajor": major,
        "ComputeCapabilityMinor": minor,
    }


def _opted_bytes(gpu: Gpu) -> int:
    """Since Ampere, the system keeps 1 KiB of each block's."""
    return (gpu.local_kibibytes - (gpu.compute_capability >= 80)) * 1024


def require_opting(gpu: Gpu, kernel: Kernel, shared_bytes: int) -> None:
    if shared_bytes + cuda_limits.static_shared_bytes(kernel) > (most := _opted_bytes(gpu)):
        reason = say(
            "the {gpu} gives a block at most {most:,} bytes of shared memory. Use less.", gpu=gpu.name, most=most
        )
        raise Failure(Code.InvalidValue, reason, "invalid-launch")


def resident_blocks(gpu: Gpu, kernel: Kernel, threads: int, shared_bytes: int) -> int:
    """On one multiprocessor. The lab does not know how many registers a kernel takes."""
    shared, in_warps = shared_bytes + cuda_limits.static_shared_bytes(kernel), -(-max(threads, 1) // 32) * 32
    return min(gpu.resident_groups, gpu.resident_items // in_warps, gpu.local_kibibytes * 1024 // max(shared, 1))


def require_launch(
    gpu: Gpu, kernel: Kernel, grid: tuple[int, ...], block: tuple[int, ...], shared_bytes: int, opted: int | None
) -> None:
    def refuse(code: Code, reason: str) -> Failure:
        return Failure(code, reason, "invalid-launch", kernel=kernel.name)

    for what, parts, sizes in (("its grid", "blocks", grid), ("a block", "threads", block)):
        if 0 in sizes:
            reason = say(
                "{what} has 0 {parts}. A division of integers rounds down, and (n + size - 1) / size rounds up.",
                what=what, parts=parts,
            )  # fmt: skip
            raise refuse(Code.InvalidConfiguration, reason)
    kernel = copy(kernel)
    kernel.opted_bytes = opted
    for code, asked in ((Code.InvalidConfiguration, 0), (Code.InvalidValue, shared_bytes)):
        if refusal := cuda_limits.refusal(kernel, grid, block, asked):
            raise refuse(code, refusal)
    if math.prod(block) > gpu.largest_group:
        reason = say("the {gpu} allows {most:,} threads in a block. Use fewer.", gpu=gpu.name, most=gpu.largest_group)
        raise refuse(Code.InvalidConfiguration, reason)


def require_cooperation(gpu: Gpu, kernel: Kernel, blocks: int, threads: int, shared_bytes: int, is_asked: int) -> None:
    if kernel.is_cooperative and not is_asked:
        reason = say("its blocks wait for one another in a sync of the grid. Use cudaLaunchCooperativeKernel.")
        raise Failure(Code.LaunchFailure, reason, "invalid-launch", kernel=kernel.name)
    most = gpu.multiprocessors * resident_blocks(gpu, kernel, threads, shared_bytes)
    if is_asked and blocks > most:
        reason = say(
            "all its {blocks:,} blocks must be resident at once, and the {gpu} has room for {most:,}. "
            "Use fewer, with a loop over the grid.",
            blocks=blocks, gpu=gpu.name, most=most,
        )  # fmt: skip
        raise Failure(Code.CooperativeLaunchTooLarge, reason, "invalid-launch", kernel=kernel.name)

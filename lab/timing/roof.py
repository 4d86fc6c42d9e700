"""A device's memory bandwidth, measured with kernels that only read or copy. No reduction can be faster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lab.devices import Device, narrowed_for
from lab.errors import LabError
from lab.plan import Array, Buffer, Launch, Plan, Source, kernel_text
from lab.strategies.vectors import prefetch_defines
from lab.timing.measure import time_plan
from lab.timing.results import Roof
from lab.timing.sampling import Budget

WORDS_A_TURN = 64
LEAST_BYTES, MOST_BYTES = 256 * 1024**2, 512 * 1024**2
SECONDS = 0.4
"""For which each kernel is sampled at the least, unless it is steady before."""
STREAMS = (4, 2, 1)
"""The places at which a CPU's thread reads at once. Which is best depends on the processor."""
_FILE = "timing/bandwidth.cl"
_WORD = np.dtype(np.uint32)


def read_plan(words: Array, device: Device, streams: int = STREAMS[0]) -> Plan:
    """Reads 32-bit words, whose number is a multiple of WORDS_A_TURN, and leaves partial sums in `out`."""
    launch = _launch("read", words.size, device, streams)
    lanes = 16 if _takes_chunks(device) else 4
    sums = Buffer("out", _WORD, lanes * launch.global_size[0], is_output=True)
    return Plan((Buffer("in", _WORD, words.size, words, is_input=True), sums), (launch,))


def copy_plan(words: Array, target: Array, device: Device) -> Plan:
    """Copies such words to `target`."""
    copy = Buffer("out", _WORD, words.size, is_output=True, target=target)
    return Plan((Buffer("in", _WORD, words.size, words, is_input=True), copy), (_launch("copy", words.size, device),))


def read_is_right(words: Array, sums: Array) -> bool:
    return bool(sums.sum(dtype=_WORD) == words.sum(dtype=_WORD))


def measure_roof(device: Device, budget: Budget, is_cancelled: Callable[[], bool] = lambda: False) -> Roof:
    """The fastest run of the fastest kernel, on an array of several times the cache.

    Strategies are given by their medians. A roof that was a median too would be passed by chance half of the time.
    """
    wanted = min(max(4 * device.cache_bytes, LEAST_BYTES), MOST_BYTES, device.max_buffer_bytes)
    words = np.arange(1 << ((wanted // _WORD.itemsize).bit_length() - 1), dtype=_WORD)
    device = narrowed_for(read_plan(words, device), device)
    patient = replace(budget, seconds=max(budget.seconds, SECONDS))
    shapes = STREAMS if _takes_chunks(device) else STREAMS[:1]
    reads = [time_plan(read_plan(words, device, streams), device, patient, is_cancelled) for streams in shapes]
    copy = time_plan(copy_plan(words, np.empty_like(words), device), device, patient, is_cancelled)
    is_read = all(read_is_right(words, read.outputs["out"]) for read in reads)
    if not (is_read and np.array_equal(copy.outputs["out"], words)):
        raise LabError(f"{device.name} reads or copies memory wrongly. Run `lab doctor`, and update its driver.")
    gigabytes = words.nbytes / 1e9
    return Roof(gigabytes / min(read.fastest for read in reads), 2 * gigabytes / copy.fastest, words.nbytes)


def _takes_chunks(device: Device) -> bool:
    return device.kind == "cpu" and not device.is_llvmpipe


def _launch(verb: str, words: int, device: Device, streams: int = 1) -> Launch:
    defines = tuple((name, str(value)) for name, value in {"STREAMS": streams, **prefetch_defines(device)}.items())
    source = Source(_FILE, kernel_text(_FILE), defines, trusted=True)
    arguments = ("in", "out", np.uint64(words))
    if _takes_chunks(device):
        chunks = int(np.gcd(words // WORDS_A_TURN, 256))
        return Launch(source, f"{verb}_chunks", (chunks,), (1,), arguments)
    group = min(256, device.max_group_size)
    return Launch(source, f"{verb}_strided", (16 * device.compute_units * group,), (group,), arguments)

"""A device's memory bandwidth, measured with kernels that only read or copy. No reduction can be faster."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lab.devices import Device
from lab.errors import LabError
from lab.plan import Array, Buffer, Launch, Plan, Source, kernel_text
from lab.timing.measure import time_plan
from lab.timing.results import Roof
from lab.timing.sampling import Budget

WORDS_A_TURN = 64
LEAST_BYTES, MOST_BYTES = 128 * 1024**2, 512 * 1024**2
_FILE = "timing/bandwidth.cl"
_WORD = np.dtype(np.uint32)


def read_plan(words: Array, device: Device) -> Plan:
    """Reads 32-bit words, whose number is a multiple of WORDS_A_TURN, and leaves partial sums in `out`."""
    launch = _launch("read", words.size, device)
    lanes = 16 if device.kind == "cpu" else 4
    sums = Buffer("out", _WORD, lanes * launch.global_size[0], is_output=True)
    return Plan((Buffer("in", _WORD, words.size, words, is_input=True), sums), (launch,))


def copy_plan(words: Array, target: Array, device: Device) -> Plan:
    """Copies such words to `target`."""
    copy = Buffer("out", _WORD, words.size, is_output=True, target=target)
    return Plan((Buffer("in", _WORD, words.size, words, is_input=True), copy), (_launch("copy", words.size, device),))


def read_is_right(words: Array, sums: Array) -> bool:
    return bool(sums.sum(dtype=_WORD) == words.sum(dtype=_WORD))


def measure_roof(device: Device, budget: Budget, is_cancelled: Callable[[], bool] = lambda: False) -> Roof:
    """Uses an array of several times the cache, so that it is the memory that is measured."""
    wanted = min(max(4 * device.cache_bytes, LEAST_BYTES), MOST_BYTES, device.max_buffer_bytes)
    words = np.arange(1 << ((wanted // _WORD.itemsize).bit_length() - 1), dtype=_WORD)
    read = time_plan(read_plan(words, device), device, budget, is_cancelled)
    copy = time_plan(copy_plan(words, np.empty_like(words), device), device, budget, is_cancelled)
    if not (read_is_right(words, read.outputs["out"]) and np.array_equal(copy.outputs["out"], words)):
        raise LabError(f"{device.name} reads or copies memory wrongly. Run `lab doctor`, and update its driver.")
    return Roof(words.nbytes / read.time.median / 1e9, 2 * words.nbytes / copy.time.median / 1e9, words.nbytes)


def _launch(verb: str, words: int, device: Device) -> Launch:
    source = Source(_FILE, kernel_text(_FILE), trusted=True)
    arguments = ("in", "out", np.uint64(words))
    if device.kind == "cpu":
        chunks = int(np.gcd(words // WORDS_A_TURN, 256))
        return Launch(source, f"{verb}_chunks", (chunks,), (1,), arguments)
    group = min(256, device.max_group_size)
    return Launch(source, f"{verb}_strided", (16 * device.compute_units * group,), (group,), arguments)

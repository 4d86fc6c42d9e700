"""A cudaMemset whose value was surely meant for each element, and not for each byte."""

from __future__ import annotations

import numpy as np

from lab.report import say

LIKE_A_NUMBER = range(1, 0x3F)
"""Larger bytes are well-known ways to fill numbers with something very large or easy to recognise."""


def is_no_byte(value: int, is_whole_number: bool) -> bool:
    return not is_whole_number or not -128 <= value < 256


def note(name: str, value: int) -> str:
    real, whole = (np.full(4, value % 256, np.uint8).view(dtype).item() for dtype in ("f4", "i4"))
    return say(
        "cudaMemset sets bytes, not numbers. Each byte of {name} becomes 0x{byte:02X}, which makes a float "
        "{real:.3g} and an int {whole:,}. To start from another value than 0, copy it there with cudaMemcpy.",
        name=name, byte=value % 256, real=real, whole=whole,
    )  # fmt: skip

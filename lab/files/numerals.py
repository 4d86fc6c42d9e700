"""The cells of a table, as numbers. One decimal mark holds for the whole table."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

import numpy as np

from lab.errors import LabError
from lab.plan import Array

Number = int | float
LONGEST_NUMERAL = 400


def _numeral(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}'\u2019\u00a0\u202f]\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+\u2212]?(?:{digits}|nan|inf|infinity)", re.IGNORECASE | re.ASCII)


NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
PLAIN_SPELLING = {
    mark: str.maketrans({**dict.fromkeys(".,'\u2019\u00a0\u202f"), mark: ".", "\u2212": "-"}) for mark in NUMERALS
}


def quoted(cell: str) -> str:
    """A cell, short enough for a message."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def parse(cell: str, decimal_mark: str) -> Number | None:
    """The cell's value, or None if it is no number with this decimal mark."""
    if len(cell) > LONGEST_NUMERAL or not NUMERALS[decimal_mark].fullmatch(cell):
        return None
    plain = cell.translate(PLAIN_SPELLING[decimal_mark])
    return int(plain) if plain.lstrip("+-").isdigit() else float(plain)


def is_number(cell: str) -> bool:
    return any(parse(cell, mark) is not None for mark in NUMERALS)


def to_array(cells: list[str], first_lines: Mapping[str, int], *, expect_points: bool) -> Array:
    """The cells as int64, uint64 or float64. `first_lines` says where each distinct cell first stands."""
    values = _read_with_one_mark(first_lines, expect_points)
    dtype = _dtype_for(values, first_lines)
    return np.array([values[cell] for cell in cells], dtype)


def _read_with_one_mark(first_lines: Mapping[str, int], expect_points: bool) -> dict[str, Number]:
    with_points, with_commas = (
        {cell: value for cell in first_lines if (value := parse(cell, mark)) is not None} for mark in ".,"
    )
    for cell, line in first_lines.items():
        if cell not in with_points and cell not in with_commas:
            raise LabError(
                f"Line {line}: {quoted(cell)} is not a number. Write it like -1234.5, or nan for a missing value. "
                "Remove units, notes and columns of labels, and use one kind of separator."
            )
    needs_point = next((cell for cell in first_lines if cell not in with_commas), None)
    needs_comma = next((cell for cell in first_lines if cell not in with_points), None)
    if needs_point and needs_comma:
        raise LabError(
            f"Line {first_lines[needs_comma]} has {needs_comma!r}, but line {first_lines[needs_point]} has "
            f"{needs_point!r}. Use either decimal commas or decimal points throughout."
        )
    if needs_point or needs_comma:
        return with_points if needs_point else with_commas
    for cell, line in first_lines.items():
        if "," in cell or ("." in cell and not expect_points):
            whole, fraction = re.sub("[.,]", "", cell), cell + "0"
            raise LabError(
                f"Line {line}: the mark in {cell!r} may set off thousands or decimals. "
                f"Write {whole} for the one, or {fraction} for the other."
            )
    return with_points


def _dtype_for(values: Mapping[str, Number], first_lines: Mapping[str, int]) -> type[np.generic]:
    """The type that holds every value, and every integer exactly."""
    if all(isinstance(value, int) for value in values.values()):
        limits = np.iinfo(np.int64) if min(values.values()) < 0 else np.iinfo(np.uint64)
        for cell, value in values.items():
            if not limits.min <= value <= limits.max:
                raise LabError(
                    f"Line {first_lines[cell]}: {quoted(cell)} does not fit a 64-bit integer with the other values. "
                    "Add .0 to it to have it rounded to a float."
                )
        return np.int64 if max(values.values()) < 2**63 else np.uint64
    for cell, value in values.items():
        if abs(value) > float(np.finfo(np.float64).max) and not cell[-1].isalpha():
            raise LabError(
                f"Line {first_lines[cell]}: {quoted(cell)} is too large for a float. Scale it, or write inf."
            )
        if float(value) != value and not math.isnan(value):
            raise LabError(
                f"Line {first_lines[cell]}: {quoted(cell)} stands among floats, and no float holds it exactly. "
                "Add .0 to it to have it rounded, or use integers throughout."
            )
    return np.float64

"""The limits and constants of C's headers, which both languages have."""

from __future__ import annotations

import math

import numpy as np

_MATHS = {
    "E": math.e, "LOG2E": math.log2(math.e), "LOG10E": math.log10(math.e), "LN2": math.log(2), "LN10": math.log(10),
    "PI": math.pi, "PI_2": math.pi / 2, "PI_4": math.pi / 4, "1_PI": 1 / math.pi, "2_PI": 2 / math.pi,
    "2_SQRTPI": 2 / math.sqrt(math.pi), "SQRT2": math.sqrt(2), "SQRT1_2": math.sqrt(0.5),
}  # fmt: skip


def integer_limits(name: str, bits: int, suffix: str = "") -> dict[str, str]:
    """NAME_MIN, NAME_MAX and UNAME_MAX."""
    largest, unsigned = f"{2 ** (bits - 1) - 1}{suffix}", f"{2**bits - 1}{'U' * (bits >= 32)}{suffix}"
    return {f"{name}_MIN": f"(-{largest} - 1)", f"{name}_MAX": largest, f"U{name}_MAX": unsigned}


def float_limits(name: str, dtype: type[np.floating], suffix: str) -> dict[str, str]:
    info = np.finfo(dtype)
    numbers = {"MAX": info.max, "MIN": info.tiny, "EPSILON": info.eps}
    counts = {
        "MANT_DIG": info.nmant + 1, "DIG": info.precision, "RADIX": 2, "MAX_EXP": info.maxexp,
        "MIN_EXP": f"({info.minexp + 1})", "MAX_10_EXP": math.floor(math.log10(info.max)),
        "MIN_10_EXP": f"({math.ceil(math.log10(info.tiny))})",
    }  # fmt: skip
    table = {f"{name}_{part}": f"{float(value)!r}{suffix}" for part, value in numbers.items()}
    return table | {f"{name}_{part}": str(count) for part, count in counts.items()}


def constants(ending: str, suffix: str) -> dict[str, str]:
    """M_PI and its like. `ending` comes after each name, and `suffix` after each number."""
    return {f"M_{name}{ending}": f"{constant!r}{suffix}" for name, constant in _MATHS.items()}


def c_macros() -> dict[str, str]:
    """Each with its replacement."""
    table = {"NULL": "0", "CHAR_BIT": "8", "FP_ILOGB0": "INT_MIN"}
    table |= {"INFINITY": "__builtin_inff()", "NAN": '__builtin_nanf("")', "MAXFLOAT": "FLT_MAX"}
    table |= {"HUGE_VALF": "INFINITY", "HUGE_VAL": "__builtin_inf()", "SCHAR_MAX": "CHAR_MAX", "SCHAR_MIN": "CHAR_MIN"}
    for name, bits, suffix in (("CHAR", 8, ""), ("SHRT", 16, ""), ("INT", 32, ""), ("LONG", 64, "L")):
        table |= integer_limits(name, bits, suffix)
    return table | float_limits("FLT", np.float32, "f") | float_limits("DBL", np.float64, "") | constants("", "")

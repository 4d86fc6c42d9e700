"""The limits and constants of C's headers, which both languages have."""

from __future__ import annotations

import math

import numpy as np

_MATHS = {
    "E": math.e, "LOG2E": math.log2(math.e), "LOG10E": math.log10(math.e), "LN2": math.log(2), "LN10": math.log(10),
    "PI": math.pi, "PI_2": math.pi / 2, "PI_4": math.pi / 4, "1_PI": 1 / math.pi, "2_PI": 2 / math.pi,
    "2_SQRTPI": 2 / math.sqrt(math.pi), "SQRT2": math.sqrt(2), "SQRT1_2": math.sqrt(0.5),
}  # fmt: skip


def c_macros() -> dict[str, str]:
    """Each with its replacement."""
    table = {"NULL": "0", "CHAR_BIT": "8"}
    table |= {"INFINITY": "__builtin_inff()", "NAN": '__builtin_nanf("")', "MAXFLOAT": "FLT_MAX"}
    table |= {"HUGE_VALF": "INFINITY", "HUGE_VAL": "__builtin_inf()", "SCHAR_MAX": "CHAR_MAX", "SCHAR_MIN": "CHAR_MIN"}
    for name, bits, suffix in (("CHAR", 8, ""), ("SHRT", 16, ""), ("INT", 32, ""), ("LONG", 64, "L")):
        largest = f"{2 ** (bits - 1) - 1}{suffix}"
        table |= {f"{name}_MAX": largest, f"{name}_MIN": f"(-{largest} - 1)"}
        table[f"U{name}_MAX"] = f"{2**bits - 1}{'U' * (bits >= 32)}{suffix}"
    for name, code, suffix in (("HALF", "f2", "h"), ("FLT", "f4", "f"), ("DBL", "f8", "")):
        info = np.finfo(code)
        for part, value in (("MAX", info.max), ("MIN", info.tiny), ("EPSILON", info.eps)):
            table[f"{name}_{part}"] = f"{float(value)!r}{suffix}"
        table |= {f"{name}_MANT_DIG": str(info.nmant + 1), f"{name}_DIG": str(info.precision)}
        table |= {f"{name}_MAX_EXP": str(info.maxexp), f"{name}_MIN_EXP": f"({info.minexp + 1})", f"{name}_RADIX": "2"}
        decimal = math.floor(math.log10(info.max)), math.ceil(math.log10(info.tiny))
        table |= {f"{name}_MAX_10_EXP": str(decimal[0]), f"{name}_MIN_10_EXP": f"({decimal[1]})"}
    for name, constant in _MATHS.items():
        table |= {f"M_{name}": repr(constant), f"M_{name}_F": f"{constant!r}f"}
    return table

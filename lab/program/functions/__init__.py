"""The built-in functions of values, by OpenCL's names, on NumPy values of the types that the compiler chose.

Those that OpenCL lacks have the names of C, CUDA or LLVM. A name with a space in it is a part of another function.
"""

from __future__ import annotations

import operator

import numpy as np

from lab.program.elementwise import Function, where
from lab.program.functions.floats import OF_FLOATS
from lab.program.functions.integers import OF_INTEGERS, SATURATING
from lab.program.functions.rounding import fused
from lab.program.functions.special import SPECIAL

COMBINING: dict[str, Function] = {
    "min": lambda a, b: where(b < a, b, a),
    "max": lambda a, b: where(a < b, b, a),
    "fmin": np.fmin,
    "fmax": np.fmax,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "hypot": np.hypot,
    "mul24": operator.mul,
    **SATURATING,
}
"""Built-ins whose call is a combination."""

MULTIPLY_ADD: dict[str, Function] = {
    "fma": fused,
    "mad": lambda a, b, c: a * b + c,
    "mad24": lambda a, b, c: a * b + c,
}

LANEWISE = OF_FLOATS | SPECIAL | OF_INTEGERS

TWO_RESULTS = {
    "sincos": ("sin", "cos"),
    "sincospi": ("sinpi", "cospi"),
    "fract": ("above floor", "floor"),
    "modf": ("fractional part", "trunc"),
    "frexp": ("binary mantissa", "binary exponent"),
    "remquo": ("remainder", "low quotient"),
    "lgamma_r": ("lgamma", "gamma sign"),
}
"""The rows of `LANEWISE` for what each returns, and for what it stores through its pointer."""

RELATIONAL: dict[str, Function] = {
    "isequal": np.equal, "isnotequal": np.not_equal, "isgreater": np.greater, "isgreaterequal": np.greater_equal,
    "isless": np.less, "islessequal": np.less_equal, "isnan": np.isnan, "isinf": np.isinf, "isfinite": np.isfinite,
    "signbit": np.signbit,
    "islessgreater": lambda a, b: (a < b) | (a > b),
    "isordered": lambda a, b: (a == a) & (b == b),
    "isunordered": lambda a, b: (a != a) | (b != b),
    "isnormal": lambda x: np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
}  # fmt: skip

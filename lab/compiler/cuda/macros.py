"""The macros that nvcc and the usual headers define."""

from __future__ import annotations

from functools import cache
from math import e, log, log2, log10, pi, sqrt

from lab.compiler.c_macros import c_macros, integer_limits
from lab.compiler.cuda import halves

QUALIFIERS = ("__global__", "__device__", "__host__", "__shared__", "__constant__")
"""They stay as they are until the program is compiled, so that its outline can tell device code."""

_OF_NVCC = {
    "__CUDACC__": "1", "__NVCC__": "1",
    "__CUDACC_VER_MAJOR__": "13", "__CUDACC_VER_MINOR__": "2", "CUDA_VERSION": "13020", "CUDART_VERSION": "13020",
    "CUB_VERSION": "300200", "CCCL_VERSION": "3002000", "CUB_CPP_DIALECT": "2017",
    "__forceinline__": "inline", "__inline__": "inline", "__noinline__": "", "__grid_constant__": "",
    "__launch_bounds__(...)": "__attribute__((launch_bounds(__VA_ARGS__)))",
    "__maxnreg__(count)": "", "__managed__": "__device__", "__inline_hint__": "", "__nv_pure__": "",
    "__builtin_align__(bytes)": "__align__(bytes)",
    "__align__(bytes)": "__attribute__((aligned(bytes)))",
}  # fmt: skip
_OF_HIP = {"HIP_DYNAMIC_SHARED(type, name)": "extern __shared__ type name[];", "HIP_KERNEL_NAME(...)": "__VA_ARGS__"}
_HIP_QUERIES = ("threadIdx", "blockIdx", "blockDim", "gridDim")

_CONSTANTS = {
    "ZERO": 0.0, "NEG_ZERO": -0.0, "ONE": 1.0, "THIRD": 1 / 3, "TWOTHIRD": 2 / 3, "SQRT_HALF": sqrt(0.5),
    "SQRT_TWO": sqrt(2), "PI": pi, "PIO2": pi / 2, "PIO4": pi / 4, "3PIO4": 3 * pi / 4, "2_OVER_PI": 2 / pi,
    "SQRT_2PI": 2 * sqrt(pi) * sqrt(0.5), "SQRT_PIO2": sqrt(pi) * sqrt(0.5), "SQRT_2OPI": sqrt(2 / pi),
    "SQRT_2_OVER_PI": sqrt(2 / pi), "L2E": log2(e), "L2T": log2(10), "LG2": log10(2), "LGE": log10(e), "LN2": log(2),
    "LNT": log(10), "LNPI": log(pi), "LN2_X_1024": 1024 * log(2), "LN2_X_1025": 1025 * log(2),
    "LN2_X_1075": 1075 * log(2), "LG2_X_1024": 1024 * log10(2), "LG2_X_1075": 1075 * log10(2),
    **{f"TWO_TO_{n}".replace("-", "M"): 2.0**n for n in (-1022, -126, -54, 23, 24, 31, 32, 52, 53, 54, 126)},
}  # fmt: skip
"""Those of math_constants.h, after `CUDART_`. With `_F` at its end, each is a float."""
_LOW_PARTS = {
    "SQRT_HALF": -4.833646656726457e-17, "PIO4": 3.061616997868383e-17, "PIO2": 6.123233995736766e-17,
    "PI": 1.2246467991473532e-16, "SQRT_2PI": -1.8328579980459167e-16, "SQRT_PIO2": -9.164289990229583e-17,
    "L2E": 2.0355273740931033e-17, "LG2": -2.8037281277851704e-18, "LGE": 1.098319650216765e-17,
    "LN2": 2.3190468138462996e-17, "LNT": -2.1707562233822494e-16,
}  # fmt: skip
"""What each of these constants loses when it is rounded to a double."""
_OTHER_CONSTANTS = {
    "INF_F": "INFINITY", "NAN_F": '__builtin_nanf("0x3fffff")', "INF": "HUGE_VAL", "NAN": '(-__builtin_nan(""))',
    "MAX_NORMAL_F": "FLT_MAX", "NORM_HUGE_F": "FLT_MAX", "MIN_DENORM_F": "FLT_TRUE_MIN", "MIN_DENORM": "DBL_TRUE_MIN",
    "SQRT_HALF_HI_F": "CUDART_SQRT_HALF_F", "SQRT_HALF_LO_F": "float(CUDART_SQRT_HALF - CUDART_SQRT_HALF_F)",
    "REMQUO_BITS_F": "3U", "REMQUO_MASK_F": "7U", "TRIG_PLOSS_F": "105615.0f", "TRIG_PLOSS": "0x1p31",
    "DBL2INT_CVT": "0x1.8p52",
}  # fmt: skip
_OF_THE_C_LIBRARY = {
    "FLT_TRUE_MIN": "0x1p-149f", "DBL_TRUE_MIN": "0x1p-1074", "FLT_DECIMAL_DIG": "9", "DBL_DECIMAL_DIG": "17",
    "FLT_HAS_SUBNORM": "1", "DBL_HAS_SUBNORM": "1", "FLT_ROUNDS": "1", "FLT_EVAL_METHOD": "0", "FP_ILOGBNAN": "INT_MIN",
    "FP_NAN": "0", "FP_INFINITE": "1", "FP_ZERO": "2", "FP_SUBNORMAL": "3", "FP_NORMAL": "4", "SIZE_MAX": "ULONG_MAX",
    "SSIZE_MAX": "LONG_MAX", "PTRDIFF_MIN": "LONG_MIN", "PTRDIFF_MAX": "LONG_MAX", "RAND_MAX": "INT_MAX",
    "offsetof(type, member)": "__builtin_offsetof(type, member)",
    "assert(...)": "__assert(static_cast<bool>(__VA_ARGS__))",
}  # fmt: skip


def _math_constants() -> dict[str, str]:
    table = {name: f"({value!r})" for name, value in _CONSTANTS.items()}
    table |= {f"{name}_F": f"float({value!r})" for name, value in _CONSTANTS.items()}
    for name, low in _LOW_PARTS.items():
        table |= {f"{name}_HI": table[name], f"{name}_LO": f"({low!r})"}
    return {f"CUDART_{name}": value for name, value in (table | _OTHER_CONSTANTS).items()}


def _of_integers() -> dict[str, str]:
    """Those of <climits> and <cstdint>, as on 64-bit Linux."""
    table = integer_limits("LLONG", 64, "LL") | integer_limits("INTPTR", 64, "L") | integer_limits("INTMAX", 64, "L")
    for bits in (8, 16, 32, 64):
        for kind, width in (("", bits), ("_LEAST", bits), ("_FAST", 32 if bits == 16 else bits)):
            table |= integer_limits(f"INT{kind}{bits}", width, "L" if width == 64 else "")
    suffixes = {"INT64": "L", "INTMAX": "L", "UINT32": "U", "UINT64": "UL", "UINTMAX": "UL"}
    table |= {f"{name}_C(number)": "number" for name in ("INT8", "INT16", "INT32", "UINT8", "UINT16")}
    return table | {f"{name}_C(number)": f"number##{suffix}" for name, suffix in suffixes.items()}


@cache
def cuda_macros() -> dict[str, str]:
    """Each with its replacement."""
    return c_macros() | _OF_THE_C_LIBRARY | _of_integers() | {word: word for word in QUALIFIERS} | of_the_toolkit()


def of_the_toolkit() -> dict[str, str]:
    table = _math_constants() | _OF_NVCC | _OF_HIP | {"hipcub": "cub"}
    for suffix, type_ in (("FP16", halves.HALF), ("BF16", halves.BFLOAT16)):
        own = halves.bit_patterns(type_)
        patterns = {"INF": own["infinity"], "MAX_NORMAL": own["max"], "ONE": own["one"]}
        for name, bits in (patterns | {"NAN": 0x7FFF, "MIN_DENORM": 1, "NEG_ZERO": 0x8000, "ZERO": 0}).items():
            table[f"CUDART_{name}_{suffix}"] = f"__ushort_as_{type_.word}({bits})"
    for query in _HIP_QUERIES:
        table |= {f"hip{query[0].upper()}{query[1:]}_{axis}": f"{query}.{axis}" for axis in "xyz"}
    return table

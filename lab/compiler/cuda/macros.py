"""The macros that nvcc and the usual headers define."""

from __future__ import annotations

from lab.compiler.c_macros import c_macros

QUALIFIERS = ("__global__", "__device__", "__host__", "__shared__", "__constant__")
"""They stay as they are until the program is compiled, so that its outline can tell device code."""

_OF_NVCC = {
    "__CUDACC__": "1", "__NVCC__": "1", **{word: word for word in QUALIFIERS},
    "__CUDACC_VER_MAJOR__": "12", "__CUDACC_VER_MINOR__": "0", "CUDA_VERSION": "12000", "CUDART_VERSION": "12000",
    "CUB_VERSION": "200001", "CUB_CPP_DIALECT": "2017",
    "__forceinline__": "inline", "__inline__": "inline", "__noinline__": "", "__grid_constant__": "",
    "__launch_bounds__(...)": "__attribute__((launch_bounds(__VA_ARGS__)))",
    "__maxnreg__(count)": "", "__managed__": "__device__",
    "__align__(bytes)": "__attribute__((aligned(bytes)))",
    "CUDART_INF_F": "INFINITY", "CUDART_NAN_F": "NAN", "CUDART_INF": "HUGE_VAL", "CUDART_NAN": "double(NAN)",
    "CUDART_PI_F": "M_PI_F", "CUDART_PI": "M_PI", "CUDART_MAX_NORMAL_F": "FLT_MAX",
    "assert(...)": "__assert(static_cast<bool>(__VA_ARGS__))",
}  # fmt: skip
_OF_HIP = {"HIP_DYNAMIC_SHARED(type, name)": "extern __shared__ type name[];", "HIP_KERNEL_NAME(...)": "__VA_ARGS__"}
_HIP_QUERIES = ("threadIdx", "blockIdx", "blockDim", "gridDim")


def cuda_macros() -> dict[str, str]:
    """Each with its replacement."""
    table = {name: value for name, value in c_macros().items() if not name.startswith("HALF_")}
    table |= _OF_NVCC | _OF_HIP | {"SIZE_MAX": "ULONG_MAX", "hipcub": "cub"}
    table |= {"LLONG_MAX": f"{2**63 - 1}LL", "LLONG_MIN": "(-LLONG_MAX - 1)", "ULLONG_MAX": f"{2**64 - 1}ULL"}
    for bits, name in ((8, "CHAR"), (16, "SHRT"), (32, "INT"), (64, "LONG")):
        table |= {f"INT{bits}_{end}": f"{name}_{end}" for end in ("MIN", "MAX")}
        table[f"UINT{bits}_MAX"] = f"U{name}_MAX"
    for query in _HIP_QUERIES:
        table |= {f"hip{query[0].upper()}{query[1:]}_{axis}": f"{query}.{axis}" for axis in "xyz"}
    return table

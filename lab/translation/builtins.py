"""OpenCL's built-in functions, as CUDA spells them."""

from __future__ import annotations

import re

from lab.translation.text import rewrite_calls

_FULL_MASK = "0xffffffff"
_QUERIES = {
    "get_local_id": "threadIdx.{axis}",
    "get_group_id": "blockIdx.{axis}",
    "get_local_size": "blockDim.{axis}",
    "get_num_groups": "gridDim.{axis}",
    "get_global_id": "blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis}",
    "get_global_size": "gridDim.{axis} * blockDim.{axis}",
    "get_sub_group_local_id": "threadIdx.x % warpSize",
    "get_sub_group_id": "threadIdx.x / warpSize",
    "get_num_sub_groups": "(blockDim.x + warpSize - 1) / warpSize",
    "get_max_sub_group_size": "warpSize",
    "get_sub_group_size": "min(blockDim.x - threadIdx.x / warpSize * warpSize, 32u)",
}
_CALLS = {
    "barrier": "__syncthreads()",
    "work_group_barrier": "__syncthreads()",
    "sub_group_barrier": "__syncwarp()",
    "work_group_any": "__syncthreads_or({})",
    "work_group_all": "__syncthreads_and({})",
    "sub_group_broadcast": f"__shfl_sync({_FULL_MASK}, {{}})",
    **{f"sub_group_shuffle{way}": f"__shfl{way}_sync({_FULL_MASK}, {{}})" for way in ("", "_up", "_down", "_xor")},
    **{f"sub_group_{vote}": f"__{vote}_sync({_FULL_MASK}, {{}})" for vote in ("any", "all")},
    **{f"sub_group_reduce_{op}": f"__reduce_{op}_sync({_FULL_MASK}, {{}})" for op in ("add", "min", "max")},
    "as_float": "__uint_as_float({})",
    "as_uint": "__float_as_uint({})",
    "as_int": "__float_as_int({})",
    "as_double": "__longlong_as_double({})",
    "as_long": "__double_as_longlong({})",
    "as_ulong": "(ulong)__double_as_longlong({})",
    "clz": "__clz({})",
    "popcount": "__popc({})",
    "mad": "fma({})",
    "_Static_assert": "static_assert({})",
}
_ATOMICS = {
    **{name: f"atomic{name.capitalize()}" for name in ("add", "sub", "min", "max", "and", "or", "xor")},
    "inc": "atomicAdd",
    "dec": "atomicSub",
    "xchg": "atomicExch",
    "cmpxchg": "atomicCAS",
}
_ATOMIC = rf"\batom(?:ic)?_({'|'.join(_ATOMICS)})"
_VECTOR_LITERAL = r"\(((?:u?(?:char|short|int|long)|float|double)([234]))\)"


def rewrite_builtins(code: str) -> str:
    code = re.sub(rf"\b({'|'.join(_QUERIES)})\s*\(\s*([012]?)\s*\)", _query, code)
    code = rewrite_calls(code, rf"\b({'|'.join(_CALLS)})", lambda call, args: _CALLS[call[1]].format(", ".join(args)))
    code = rewrite_calls(code, r"\b(?:(?:read_|write_)?mem_fence|atomic_work_item_fence)", _fence)
    code = rewrite_calls(_without_needless_volatile(code), _ATOMIC, _atomic)
    return rewrite_calls(code, _VECTOR_LITERAL, _vector)


def _query(found: re.Match[str]) -> str:
    """It gets parentheses only where the operators around it need them."""
    text = _QUERIES[found[1]].format(axis="xyz"[int(found[2] or 0)])
    before, after = found.string[: found.start()].rstrip()[-1:], found.string[found.end() :].lstrip()[:1]
    is_sum = text.endswith(f"+ threadIdx.{'xyz'[int(found[2] or 0)]}")
    binds_before, binds_after = ("*/%-~!)", "*/%&") if is_sum else ("*/%~!)", "")
    is_macro = found.string[found.string.rfind("\n", 0, found.start()) + 1 :].lstrip().startswith("#")
    is_tight = before in set(binds_before) or after in set(binds_after) or is_macro
    return f"({text})" if is_tight and " " in text and not text.startswith("min(") else text


def _fence(_: re.Match[str], args: list[str]) -> str:
    is_wide = "GLOBAL" in args[0] and not args[-1].endswith(("work_group", "sub_group"))
    return "__threadfence()" if is_wide else "__threadfence_block()"


def _without_needless_volatile(code: str) -> str:
    """OpenCL's atomics take volatile pointers, and CUDA's do not. A kernel's parameter that only they use is plain."""

    def plain(found: re.Match[str]) -> str:
        uses = len(re.findall(rf"\b{found[2]}\b", code))
        atomic_uses = len(re.findall(rf"{_ATOMIC}\s*\(\s*&?{found[2]}\b", code))
        return found[1] + found[2] if uses == atomic_uses + 1 else found[0]

    parameter = re.compile(r"\bvolatile ([\w ]+\* *)(\w+)")
    return re.sub(r"__global__[^{;]*", lambda head: parameter.sub(plain, head[0]), code)


def _atomic(call: re.Match[str], args: list[str]) -> str:
    address, *values = args
    address = re.sub(r"\bvolatile ", "", address)
    if name := re.match(r"&?(\w+)", address):
        earlier = call.string[: call.start()]
        declared = re.findall(rf"((?:\w+ +)+)(\*? *){name[1]}\b(?=[,;)\[]| =)", earlier)
        words: list[str] = next((text.split() for text, _ in reversed(declared) if "return" not in text), [])
        if "volatile" in words:
            type_ = " ".join(word for word in words if word not in ("volatile", "extern", "__shared__"))
            address = f"({type_} *){address}" if " " not in address or "[" in address else f"({type_} *)({address})"
    return f"{_ATOMICS[call[1]]}({', '.join([address, *(values or ['1'])])})"


def _vector(literal: re.Match[str], args: list[str]) -> str:
    name = literal[1].replace("long", "longlong")
    return f"make_{name}({', '.join(args * int(literal[2]) if len(args) == 1 else args)})"

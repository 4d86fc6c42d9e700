"""The built-in functions of CUDA that come in many types. The headers beside this file have the others.

Each is declared with a label that names its operation, as `translator/signatures.py` reads it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_LANES = {
    "char": "signed char", "uchar": "unsigned char", "short": "short", "ushort": "unsigned short", "int": "int",
    "uint": "unsigned", "long": "long", "ulong": "unsigned long", "longlong": "long long",
    "ulonglong": "unsigned long long", "float": "float", "double": "double",
}  # fmt: skip
_INTEGERS = ("int", "unsigned", "long", "unsigned long", "long long", "unsigned long long")
_FLOATS = ("float", "double")
_ATOMICS = {
    "Add": ("int", "unsigned", "unsigned long long", "float", "double"),
    "Sub": ("int", "unsigned"),
    "Exch": ("int", "unsigned", "unsigned long long", "float"),
    **dict.fromkeys(("Min", "Max", "And", "Or", "Xor"), ("int", "unsigned", "long long", "unsigned long long")),
    **dict.fromkeys(("Inc", "Dec"), ("unsigned",)),
    "CAS": ("int", "unsigned", "unsigned long long", "unsigned short"),
}
_NUMBERS = {
    "half": "__half", "float": "float", "double": "double", "short": "short", "ushort": "unsigned short",
    "int": "int", "uint": "unsigned", "ll": "long long", "ull": "unsigned long long",
}  # fmt: skip


_ROUNDINGS = {"": "", "_rn": "_rte", "_rz": "_rtz", "_ru": "_rtp", "_rd": "_rtn"}
_IN_OPENCL = {"nearbyint": "rint", "rcp": "recip"}


def _sign(type_: str) -> str:
    return "u" if "unsigned" in type_ else "i" if re.match("int|long|short|bool", type_) else "-"


def _function(result: str, name: str, *parameters: str, operation: str = "") -> str:
    operation, signs = operation or name, "".join(map(_sign, (result, *parameters)))
    return f"__device__ {result} {name}({', '.join(parameters)}) __AS({_IN_OPENCL.get(operation, operation)}, {signs});"


def vectors() -> Iterator[str]:
    for name, lane in _LANES.items():
        for count in range(1, 5):
            members, vector = "xyzw"[:count], f"{name}{count}"
            align = f"sizeof({lane}) * {1 if count == 3 else count}"
            yield f"struct alignas({align} > 16 ? 16 : {align}) {vector} {{ {lane} {', '.join(members)}; }};"
            parameters = ", ".join(f"{lane} {member}" for member in members)
            yield f"constexpr {vector} make_{vector}({parameters}) {{ return {{{', '.join(members)}}}; }}"


def _conversions(has_half: bool) -> Iterator[str]:
    for source, source_type in _NUMBERS.items():
        for target, target_type in _NUMBERS.items():
            pair = {source, target}
            if len(pair) == 2 and pair & {"half", "float", "double"} and ("half" in pair) == has_half:
                for suffix, rounding in _ROUNDINGS.items():
                    operation = f"convert_{target}_sat{rounding}"
                    yield _function(target_type, f"__{source}2{target}{suffix}", source_type, operation=operation)


def _atomics(operation: str, type_: str) -> Iterator[str]:
    for name in (f"atomic{operation}{scope}" for scope in ("", "_block", "_system")):
        yield _function(type_, name, f"{type_} *", *[type_] * (1 + (operation == "CAS")))


def _shuffles(type_: str) -> Iterator[str]:
    for kind, lane in (("", "int"), ("_up", "unsigned"), ("_down", "unsigned"), ("_xor", "int")):
        yield _function(type_, f"__shfl{kind}_sync", "unsigned", type_, lane, "int = 32")
        yield _function(type_, f"__shfl{kind}", type_, lane, "int = 32")


def between_threads() -> Iterator[str]:
    for operation, types in _ATOMICS.items():
        yield from (line for type_ in types for line in _atomics(operation, type_))
    yield from (line for type_ in (*_INTEGERS, *_FLOATS) for line in _shuffles(type_))
    for operation in ("add", "min", "max", "and", "or", "xor"):
        for type_ in ("unsigned", "int")[: 2 if operation in ("add", "min", "max") else 1]:
            yield _function(type_, f"__reduce_{operation}_sync", "unsigned", type_)


def of_halves() -> Iterator[str]:
    yield from (*_conversions(has_half=True), *_atomics("Add", "__half"), *_shuffles("__half"), *_shuffles("__half2"))

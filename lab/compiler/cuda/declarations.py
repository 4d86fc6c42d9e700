"""The built-in functions of CUDA that come in many types. The headers beside this file have the others.

Each is declared with a label that names its operation, as `translator/signatures.py` reads it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

Declared = tuple[str, str]
"""A name, and a declaration that clang is given if the program has that word."""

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
_LOADED_AT_ONCE = (
    "char2 char4 uchar2 uchar4 short2 short4 ushort2 ushort4 int2 int4 uint2 uint4 longlong2 ulonglong2 float2 float4 "
    "double2"
)


def _sign(type_: str) -> str:
    return "u" if "unsigned" in type_ else "i" if re.match("int|long|short|bool", type_) else "-"


def vectors() -> Iterator[str]:
    for name, lane in _LANES.items():
        for count in range(1, 5):
            members, vector = "xyzw"[:count], f"{name}{count}"
            align = f"sizeof({lane}) * {1 if count == 3 else count}"
            yield f"struct alignas({align} > 16 ? 16 : {align}) {vector} {{ {lane} {', '.join(members)}; }};"
            parameters = ", ".join(f"{lane} {member}" for member in members)
            yield f"constexpr {vector} make_{vector}({parameters}) {{ return {{{', '.join(members)}}}; }}"


def labelled(result: str, name: str, *parameters: str, operation: str = "") -> Declared:
    signs = "".join(map(_sign, (result, *parameters)))
    return name, f"__device__ {result} {name}({', '.join(parameters)}) __AS({operation or name}, {signs});"


def defined(result: str, name: str, parameters: str, value: str) -> Declared:
    return name, f"inline __device__ {result} {name}({parameters}) {{ return {value}; }}"


def shuffles(type_: str) -> Iterator[Declared]:
    for kind, lane in (("", "int"), ("_up", "unsigned"), ("_down", "unsigned"), ("_xor", "int")):
        yield labelled(type_, f"__shfl{kind}_sync", "unsigned", type_, lane, "int = 32")
        yield labelled(type_, f"__shfl{kind}", type_, lane, "int = 32")


def cached_accesses(type_: str) -> Iterator[Declared]:
    """Their hints to the caches change no value, but `__ldcv` reads afresh as through a volatile pointer."""
    for hint in ("g", "ca", "cg", "cs", "lu"):
        yield defined(type_, f"__ld{hint}", f"const {type_} *p", "*p")
    yield defined(type_, "__ldcv", f"const {type_} *p", "__read_afresh(p)")
    for hint in ("wb", "cg", "cs", "wt"):
        yield defined("void", f"__st{hint}", f"{type_} *p, {type_} value", "void(*p = value)")


def intrinsics() -> Iterator[Declared]:
    """Those that need no header, and are not maths."""
    for operation, types in _ATOMICS.items():
        for type_, scope in product(types, ("", "_block", "_system")):
            yield labelled(type_, f"atomic{operation}{scope}", f"{type_} *", *[type_] * (1 + (operation == "CAS")))
    for type_ in ("float2", "float4"):
        lacked = f'__unsupported("atomicAdd of a {type_}, which needs sm_90. Add each member"), value'
        yield defined(type_, "atomicAdd", f"{type_} *, {type_} value", lacked)
    for type_ in (*_INTEGERS, *_FLOATS):
        yield from shuffles(type_)
        parameters = f"unsigned mask, {type_} value"
        yield defined("unsigned", "__match_any_sync", parameters, "__match(mask, value)")
        yield defined("unsigned", "__match_all_sync", f"{parameters}, int *p", "__match_all(mask, value, p)")
    for operation in ("add", "min", "max", "and", "or", "xor"):
        for type_ in ("unsigned", "int")[: 2 if operation in ("add", "min", "max") else 1]:
            yield labelled(type_, f"__reduce_{operation}_sync", "unsigned", type_)
    for type_ in ("char", *_LANES.values(), *_LOADED_AT_ONCE.split()):
        yield from cached_accesses(type_)
    for name, align in product(("long", "ulong", "longlong", "ulonglong", "double"), (16, 32)):
        vector, parameters = f"{name}4_{align}a", ", ".join(f"{_LANES[name]} {member}" for member in "xyzw")
        struct = f"struct alignas({align}) {vector} {{ {_LANES[name]} x, y, z, w; }};"
        yield from ((word, struct) for word in (vector, f"make_{vector}"))
        yield defined(vector, f"make_{vector}", parameters, "{x, y, z, w}")

"""Translates the calls of functions that have no body: those of the two languages, and LLVM's intrinsics."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from lab.compiler.llvm.syntax import Instruction
from lab.compiler.translator import maths, operands, places, synchronising
from lab.compiler.translator.builder import Builder, Pointer, Scalar, Static, Value, with_sign
from lab.compiler.translator.signatures import Call, read_call
from lab.program import instructions as ir
from lab.program.ctype import ADDRESS, HALF, CType, Leaf, array_of, scalar
from lab.program.instructions import Operand, Register

_BYTE, _EVENT = scalar(np.uint8), scalar(np.int64)
_LIKE_OPENCL = {
    "ctlz": "clz", "cttz": "ctz", "ctpop": "popcount", "smin": "min", "umin": "min", "smax": "max", "umax": "max",
    "minnum": "fmin", "maxnum": "fmax", "nearbyint": "rint", "roundeven": "rint", "fmuladd": "mad", "powi": "pown",
    "minimumnum": "fmin", "maximumnum": "fmax", "sadd.sat": "add_sat", "uadd.sat": "add_sat", "ssub.sat": "sub_sat",
    "usub.sat": "sub_sat", "scalbn": "ldexp", "scalbln": "ldexp",
}  # fmt: skip
"""LLVM's intrinsics that OpenCL has under another name. Most others have the same."""
_WITH_A_HINT = ("ctlz", "cttz", "abs")
"""Their last argument only tells the optimiser what is undefined."""


def call(b: Builder, i: Instruction) -> Value:
    return _translate(b, read_call(b, i))


def _translate(b: Builder, made: Call) -> Value:
    if (found := _translation(made.name)) is None:
        raise b.error("unsupported", f"the simulator does not have the built-in function `{made.name}`.")
    return found[0](b, made, *found[1])


@cache
def _translation(name: str) -> tuple[Callable[..., Value], tuple[str | None, ...]] | None:
    tables: list[dict[str, Callable[..., Value]]] = [_TRANSLATIONS, synchronising.TRANSLATIONS, maths.TRANSLATIONS]  # type: ignore[list-item]
    matches = ((translate, re.fullmatch(pattern, name)) for table in tables for pattern, translate in table.items())
    return next(((translate, match.groups()) for translate, match in matches if match), None)


def _query(b: Builder, made: Call, name: str) -> Value:
    dimension = made.numbers(b)[0][0] if made.args else np.uint32(0)
    return [b.query(name, dimension, with_sign(made.dtype, "u"))]


def _element(b: Builder, place: Pointer, index: Operand, type_: CType) -> Pointer:
    address = b.compute(ADDRESS, "advance", operands.operand(b, place), index, settings=(type_.size,))
    return Pointer(address, type=type_)


def _vector_access(b: Builder, made: Call, aligned: str, half: str | None, count: str, rounding: str | None) -> Value:
    """`vload4`, `vstore4` and their like. Those for halves convert from and to the halves in memory."""
    *stored, (index,) = replace(made, args=made.args[:-1]).numbers(b)
    lanes, like = int(count or 1), stored[0][0].dtype if stored else made.dtype
    lane = HALF if half else made.cell(-1, like)
    place = _element(b, made.pointer(-1), index, array_of(lane, 4 if aligned and lanes == 3 else lanes))
    leaves = array_of(lane, lanes).leaves
    if stored:
        places.write(b, place, leaves, [b.cast(x, lane.dtype, False, rounding) for x in stored[0]])
        return []
    return [b.cast(operands.operand(b, x), like if half else lane.dtype) for x in places.read(b, place, leaves)]


@contextmanager
def _counting(b: Builder, index: Register, count: Operand, step: Operand) -> Iterator[None]:
    """A loop around what is emitted within, which moves the index on until it reaches the count."""
    top, body, end = ir.Block(), ir.Block(), ir.Block()
    b.leave(ir.Jump(top), top)
    b.leave(ir.Branch(b.compute(b.truth, "<", index, b.cast(count, ADDRESS)), body, end), body)
    yield
    b.emit(ir.Move(index, b.compute(ADDRESS, "+", index, step)))
    b.leave(ir.Jump(top, ir.Loop(b.site, end)), end)


def _copy_together(b: Builder, made: Call, strided: str | None) -> Value:
    """The work-items of a group share out an asynchronous copy, and do it at once. They meet before and after."""
    symbol = made.instruction.operands[-1].what
    found = re.search(r"PU3AS(\d)(?:Dv(\d+)_)?(Dh|\w)", symbol)
    assert found
    codes = dict(zip("c h s t i j l m Dh f d".split(), "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), strict=True))  # noqa: SIM905
    element = array_of(scalar(codes[found[3]]), {None: 1, "3": 4}.get(found[2]) or int(found[2]))
    (count,), (stride,) = made.numbers(b)[2:4]
    index, size = b.query("local_linear_id", np.uint32(0), ADDRESS), b.query("local_size", np.uint32(0), ADDRESS)
    for axis in (1, 2):
        b.emit(ir.Move(size, b.compute(ADDRESS, "*", size, b.query("local_size", np.uint32(axis), ADDRESS))))
    event = _on_event(b, "copy", made, made.args[-1][0])
    with _counting(b, index, count, size):
        spaced = b.compute(ADDRESS, "*", index, b.cast(stride, ADDRESS)) if strided else index
        to, source = (index, spaced) if found[1] == "3" else (spaced, index)
        leaves: tuple[Leaf, ...] = element.leaves[: int(found[2] or 1)]
        value = places.read(b, _element(b, made.pointer(1), source, element), leaves)
        places.write(b, _element(b, made.pointer(0), to, element), leaves, value)
    return [_on_event(b, "copy", made, event)]


def _wait(b: Builder, made: Call) -> Value:
    with _counting(b, index := b.copy(np.int64(0)), made.numbers(b)[0][0], np.int64(1)):
        (event,) = places.read(b, _element(b, made.pointer(1), index, _EVENT), _EVENT.leaves)
        _on_event(b, "wait", made, event)
    return []


def _on_event(b: Builder, operation: str, made: Call, event: Scalar) -> Operand:
    number = b.cast(operands.operand(b, event), _EVENT.dtype)
    return synchronising.meet(b, "work_group", operation, [number], name=made.name)[0]


def _on_bytes(b: Builder, made: Call, name: str) -> Value:
    """`memcpy`, `memmove` and `memset`, which clang also uses to copy and to clear structs and arrays."""
    to, size, is_volatile = made.pointer(0), operands.operand(b, made.args[2][0]), bool(made.args[3][0])
    aligns = [attributes.get("align", 1) for attributes in made.instruction.attributes]
    byte = operands.operand(b, made.args[1][0]) if name == "memset" else None
    if isinstance(size, Register) or isinstance(byte, Register):
        if name == "memmove":
            raise b.error("unsupported", "the simulator runs `memmove` only with a constant size.")
        with _counting(b, index := b.copy(np.int64(0)), size, np.int64(1)):
            value = places.read(b, _element(b, made.pointer(1), index, _BYTE), _BYTE.leaves) if byte is None else [byte]
            places.write(b, _element(b, to, index, _BYTE), _BYTE.leaves, [*value])
    elif byte is None:
        places.copy(b, to, made.pointer(1), size.item(), (aligns[0], aligns[1]), is_volatile)
    else:
        places.fill(b, to, byte, size.item(), aligns[0])
    return []


def _string(place: object) -> str | None:
    if isinstance(place, Pointer) and isinstance(place.base, Static) and place.base.is_known:
        return place.base.contents[place.offset :].partition(b"\0")[0].decode(errors="replace")
    return None


def _printf(b: Builder, made: Call) -> Value:
    args = (_string(arg[0]) or tuple(operands.operand(b, part) for part in arg) for arg in made.args)
    b.emit(ir.Print(tuple(args)))
    return [np.int32(0)]


def _assert(b: Builder, made: Call) -> Value:
    b.emit(ir.Assert(made.numbers(b)[0][0] if made.args else np.uint8(False)))
    return []


def _ignored(_: Builder, made: Call) -> Value:
    """A hint to the optimiser, or to the caches."""
    return [None] * made.lanes


def _unsupported(b: Builder, made: Call) -> Value:
    raise b.error("unsupported", f"the simulator does not run {_string(made.args[0][0])}.")


def _saturating(b: Builder, made: Call) -> Value:
    """CUDA's conversion of a float to an integer. The narrow ones go through `int`, and wrap around."""
    (x,) = made.numbers(b)[0]
    return [b.cast(x, made.dtype, made.dtype.itemsize >= 4)]


def _float_class(b: Builder, made: Call) -> Value:
    (x,), (classes,) = made.numbers(b)
    return [b.compute(b.truth, "is_class", x, classes)]


def _like_opencl(b: Builder, made: Call, name: str) -> Value:
    if _translation(own := _LIKE_OPENCL.get(name, name)) is None:
        raise b.error("unsupported", f"the simulator does not run `__builtin_{name}`.")
    return _translate(b, replace(made, name=own, args=made.args[:-1] if name in _WITH_A_HINT else made.args))


_TRANSLATIONS: dict[str, Callable[..., Value]] = {
    r"get_(work_dim|(?:global|local)_(?:size|id|linear_id)|enqueued_local_size|num_groups|group_id|global_offset"
    r"|(?:max_)?sub_group_size|(?:enqueued_)?num_sub_groups|sub_group_(?:local_)?id)": _query,
    r"v(?:load|store)(a?)(_half)?(\d*)(?:_(rt[ezpn]))?": _vector_access,
    r"async_work_group(_strided)?_copy": _copy_together,
    r"wait_group_events": _wait,
    r"printf": _printf,
    r"assert|llvm\.trap": _assert,
    r"unsupported": _unsupported,
    r"prefetch|llvm\.(?:assume|prefetch|lifetime\.\w+|invariant\.\w+|stacksave|stackrestore)": _ignored,
    r"llvm\.(?:expect.*|canonicalize|arithmetic\.fence)": lambda b, made: made.args[0],
    r"llvm\.(memcpy|memmove|memset)(?:\.inline)?": _on_bytes,
    r"llvm\.fpto[su]i\.sat": _saturating,
    r"llvm\.is\.fpclass": _float_class,
    r"llvm\.(.*)": _like_opencl,
}
"""By a pattern of names. Its groups are passed after the call."""

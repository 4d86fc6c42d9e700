"""The functions of cuda_fp16.h and cuda_bf16.h, which have the same ones. `headers/halves.cuh` has the types."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lab.compiler.cuda.declarations import Declared, cached_accesses, defined, labelled, shuffles

_NUMBERS = {
    "short": "short", "ushort": "unsigned short", "int": "int", "uint": "unsigned", "ll": "long long",
    "ull": "unsigned long long",
}  # fmt: skip
_ROUNDINGS = {"_rn": "_rte", "_rz": "_rtz", "_ru": "_rtp", "_rd": "_rtn"}
_OPERATORS = {"add": "+", "sub": "-", "mul": "*"}
_COMPARISONS = {
    "eq": "a == b", "ne": "a < b || a > b", "lt": "a < b", "le": "a <= b", "gt": "a > b", "ge": "a >= b",
    "equ": "!(a < b || a > b)", "neu": "a != b", "ltu": "!(a >= b)", "leu": "!(a > b)", "gtu": "!(a <= b)",
    "geu": "!(a < b)",
}  # fmt: skip
"""Those that end in `u` hold if one side is NaN."""
_THROUGH_FLOAT = "ceil floor rint trunc sqrt rsqrt sin cos tanh exp exp2 exp10 log log2 log10"


class Narrow(NamedTuple):
    word: str
    """In the names of its functions."""
    one: str
    pair: str
    exponent_bits: int


HALF = Narrow("half", "__half", "__half2", 5)
BFLOAT16 = Narrow("bfloat16", "__nv_bfloat16", "__nv_bfloat162", 8)


def functions(type_: Narrow) -> Iterator[Declared]:
    _, one, pair, _ = type_
    yield from (*_conversions(type_), *_pairing(type_), *_arithmetic(type_), *_comparisons(type_))
    yield from (*shuffles(one), *shuffles(pair), *cached_accesses(one), *cached_accesses(pair))
    yield defined(one, "atomicAdd", f"{one} *p, {one} a", "__add_atomically(p, a)")
    # Each of the two is atomic by itself.
    both = "{__add_atomically(&p->x, a.x), __add_atomically(&p->y, a.y)}"
    yield defined(pair, "atomicAdd", f"{pair} *p, {pair} a", both)
    yield "numeric_limits", _limits(type_)


def _conversions(type_: Narrow) -> Iterator[Declared]:
    word, one, _, _ = type_
    for suffix, rounding in _ROUNDINGS.items():
        for name, number in (*_NUMBERS.items(), ("float", "float")):
            yield labelled(one, f"__{name}2{word}{suffix}", number, operation=f"convert_half{rounding}")
        for name, number in _NUMBERS.items():
            yield labelled(number, f"__{word}2{name}{suffix}", one, operation=f"convert_{name}_sat{rounding}")
    yield from (defined(one, f"__{number}2{word}", f"{number} a", "a") for number in ("float", "double"))
    for name, number in (("float", "float"), ("char_rz", "signed char"), ("uchar_rz", "unsigned char")):
        yield defined(number, f"__{word}2{name}", f"{one} a", "a")
    for name in ("short", "ushort"):
        yield labelled(_NUMBERS[name], f"__{word}_as_{name}", one, operation="reinterpret")
        yield labelled(one, f"__{name}_as_{word}", _NUMBERS[name], operation="reinterpret")


def _pairing(type_: Narrow) -> Iterator[Declared]:
    word, one, pair, _ = type_
    for name in (f"make_{word}2", f"__halves2{word}2"):
        yield defined(pair, name, f"{one} a, {one} b", "{a, b}")
    yield defined(pair, f"__{word}2{word}2", f"{one} a", "{a, a}")
    yield defined(pair, f"__floats2{word}2_rn", "float a, float b", "{a, b}")
    yield defined(pair, f"__float2{word}2_rn", "float a", "{a, a}")
    yield defined(pair, f"__float22{word}2_rn", "float2 a", "{a.x, a.y}")
    yield defined("float2", f"__{word}22float2", f"{pair} a", "{a.x, a.y}")
    yield defined(pair, "__lowhigh2highlow", f"{pair} a", "{a.y, a.x}")
    for end, lane in (("low", "x"), ("high", "y")):
        yield defined(one, f"__{end}2{word}", f"{pair} a", f"a.{lane}")
        yield defined("float", f"__{end}2float", f"{pair} a", f"a.{lane}")
        yield defined(pair, f"__{end}2{word}2", f"{pair} a", f"{{a.{lane}, a.{lane}}}")
        yield defined(pair, f"__{end}s2{word}2", f"{pair} a, {pair} b", f"{{a.{lane}, b.{lane}}}")


def _lanewise(type_: Narrow, name: str, of_pairs: str, operands: str, value: str) -> Iterator[Declared]:
    """A function of single numbers, and the same for each lane of pairs."""
    _, one, pair, _ = type_
    singles, pairs = (", ".join(f"{kind} {letter}" for letter in operands) for kind in (one, pair))
    yield defined(one, name, singles, value)
    function = f"[]({singles}) -> {one} {{ return {value}; }}"
    lanes = (f"{function}({', '.join(f'{letter}.{lane}' for letter in operands)})" for lane in "xy")
    yield defined(pair, of_pairs, pairs, f"{{{', '.join(lanes)}}}")


def _arithmetic(type_: Narrow) -> Iterator[Declared]:
    one, pair = type_.one, type_.pair
    rows = [("fma", "", "abc", "__fused(a, b, c)"), ("neg", "", "a", "-a"), ("abs", "", "a", "fabsf(a)")]
    rows += [(name, suffix, "ab", f"a {sign} b") for name, sign in _OPERATORS.items() for suffix in ("", "_rn")]
    rows += [
        (name, "_sat", operands, f"__least(__greatest({value}, {one}(0)), {one}(1))")
        for name, suffix, operands, value in rows
        if len(operands) > 1 and not suffix
    ]
    rows.append(("fma", "_relu", "abc", f"(c = __fused(a, b, c)) < {one}(0) ? {one}(0) : c"))
    for name, value in (("min", "__least(a, b)"), ("max", "__greatest(a, b)")):
        rows += [(name, "", "ab", value), (name, "_nan", "ab", f"a != a ? a : b != b ? b : {value}")]
    for name, suffix, operands, value in rows:
        yield from _lanewise(type_, f"__h{name}{suffix}", f"__h{name}2{suffix}", operands, value)
    yield from _lanewise(type_, "__hdiv", "__h2div", "ab", "a / b")
    values = {name: f"{name}f(a)" for name in _THROUGH_FLOAT.split()} | {"rcp": "1 / float(a)"}
    for name, value in (*values.items(), ("tanh_approx", values["tanh"])):
        yield from _lanewise(type_, f"h{name}", f"h2{name}", "a", value)
    # In <cmath> these are ambiguous for such a number. A program may have an overload of its own, which then wins.
    for name in {*_THROUGH_FLOAT.split(), "fabs"} - {"rsqrt", "exp10"}:
        yield name, f"template <class T, class = char[__is_same(T, {one}) ? 1 : -1]> __device__ T {name}(T) = delete;"
    product = "{__fused(-a.y, b.y, __fused(a.x, b.x, c.x)), __fused(a.y, b.x, __fused(a.x, b.y, c.y))}"
    yield defined(pair, "__hcmadd", f"{pair} a, {pair} b, {pair} c", product)


def _comparisons(type_: Narrow) -> Iterator[Declared]:
    _, one, pair, _ = type_
    singles, pairs = f"{one} a, {one} b", f"{pair} a, {pair} b"
    for name, test in _COMPARISONS.items():
        x, y = (f"[]({singles}) {{ return {test}; }}(a.{lane}, b.{lane})" for lane in "xy")
        yield defined("bool", f"__h{name}", singles, test)
        yield defined("bool", f"__hb{name}2", pairs, f"{x} && {y}")
        yield defined(pair, f"__h{name}2", pairs, f"{{{x}, {y}}}")
        yield defined("unsigned", f"__h{name}2_mask", pairs, f"{x} * 0xffffu | {y} * 0xffff0000u")
    yield defined("bool", "__hisnan", f"{one} a", "a != a")
    yield defined(pair, "__hisnan2", f"{pair} a", "{a.x != a.x, a.y != a.y}")
    yield defined("int", "__hisinf", f"{one} a", "(float(a) == __builtin_inff()) - (float(a) == -__builtin_inff())")


def bit_patterns(type_: Narrow) -> dict[str, int]:
    fraction = 15 - type_.exponent_bits
    infinity, one = 0x7FFF >> fraction << fraction, 0x3FFF >> fraction << fraction
    return {
        "min": 1 << fraction, "max": infinity - 1, "lowest": 0x8000 | infinity - 1, "denorm_min": 1, "one": one,
        "epsilon": one - (fraction << fraction), "infinity": infinity, "quiet_NaN": infinity | 1 << fraction - 1,
    }  # fmt: skip


def _limits(type_: Narrow) -> str:
    """Only libcu++ knows the limits of these types. Those of `std` are all zero, as they are with nvcc."""
    one, patterns = type_.one, bit_patterns(type_).items()
    members = (f"static constexpr {one} {name}() {{ return {one}_raw{{{bits}}}; }}" for name, bits in patterns)
    return (
        f"namespace cuda::std {{ template <> struct numeric_limits<{one}> {{ {' '.join(members)} "
        "static constexpr bool is_specialized = 1, is_signed = 1, is_integer = 0, has_infinity = 1, has_quiet_NaN = 1; "
        f"static constexpr int digits = {16 - type_.exponent_bits}; }}; }}"
    )


def of_half() -> Iterator[Declared]:
    general = "template <class T> struct numeric_limits : ::std::numeric_limits<T> {};"
    yield "numeric_limits", f"#include <limits>\nnamespace cuda::std {{ {general} }}"
    yield from functions(HALF)


def of_bfloat16() -> Iterator[Declared]:
    return functions(BFLOAT16)

"""CUDA's Math API: the functions and intrinsics of floats, doubles and integers."""

from __future__ import annotations

from collections.abc import Iterator

from lab.compiler.cuda.declarations import _FLOATS, _INTEGERS, _conversions, _function

_MATHS = {
    1: "sqrt rsqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p logb sin cos tan sinh cosh tanh asin acos atan asinh "
    "acosh atanh sinpi cospi floor ceil trunc rint nearbyint round fabs erf erfc",
    2: "fmin fmax fmod fdim pow hypot atan2 copysign nextafter",
    3: "fma",
}
_TESTS = ("isnan", "isinf", "isfinite", "signbit")
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


def maths() -> Iterator[str]:
    for count, names in _MATHS.items():
        for name in names.split():
            yield from (_function(type_, name, *[type_] * count) for type_ in _FLOATS)
            yield _function("float", f"{name}f", *["float"] * count, operation=name)
            types = [f"T{k}" for k in range(count)]
            yield (
                f"template <class {', class '.join(types)}> __device__ decltype(double(T0())) {name}"
                f"({', '.join(f'{type_} x{type_}' for type_ in types)}) "
                f"{{ return {name}({', '.join(f'double(x{type_})' for type_ in types)}); }}"
            )
            yield f"namespace std {{ using ::{name}, ::{name}f; }}"
    for name in ("exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan"):
        yield _function("float", f"__{name}f", "float", operation=name)
    for name in _TESTS:
        yield from (_function("bool", name, type_) for type_ in _FLOATS)
    for name in ("min", "max"):
        yield from (_function(type_, name, type_, type_) for type_ in _INTEGERS)
        yield from (_function(type_, name, type_, type_, operation=f"f{name}") for type_ in _FLOATS)
        for narrow, wide in (*zip(_INTEGERS[::2], _INTEGERS[1::2], strict=True), _FLOATS):
            for a, b in ((narrow, wide), (wide, narrow)):
                yield f"inline __device__ {wide} {name}({a} a, {b} b) {{ return {name}(({wide})a, ({wide})b); }}"
    yield from (_function(type_, "abs", type_) for type_ in (*_INTEGERS[::2], *_FLOATS))
    yield f"namespace std {{ using ::abs, {', '.join(f'::{name}' for name in _TESTS)}; }}"
    for letter, type_ in zip("fd", _FLOATS, strict=True):
        for name, symbol in _OPERATORS.items():
            yield _function(type_, f"__{letter}{name}_rn", type_, type_, operation=symbol)
        yield from (_function(type_, f"__{letter}{name}_rn", type_, operation=name) for name in ("sqrt", "rcp"))
    yield from _conversions(has_half=False)
    yield "#include <maths.cuh>"

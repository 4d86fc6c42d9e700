"""A user's C text about one input, as a function that computes in the right type."""

from __future__ import annotations

import re

import numpy as np

from lab.problem.c_types import NOT_CODE, DType, c_name, code_only, each_return, function, function_body, leaves

_FIELDS = r"(?:\s*\.\s*\w+|\[[^][]*\])*"
_CHANGE = r"(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)"
_INTEGER_SIGN = r"(?:%|\^|<<|>>|(?<![&|])[&|](?![&|]))"
_WHOLE_OFFSET = r"\s*[-+]\s*\d+[uUlL]*(?![\w.]|\s*[*/%])"
_ON_INTEGERS = r"\b(?:abs|abs_diff|r?hadd|switch)\s*\("
_ON_BITS = r"\b(?:as_\w+|popcount|clz|ctz|rotate|(?:mul|mad)(?:_hi|24)|upsample|\w+_sat|select|nextafter|sizeof)\s*\("
"""The start of a call that depends on the exact type of its arguments."""

_MIXED = """\
// The built-in functions want operands of one type. Those of ?: get their common type.
#define mixed(f, a, b) f(1 ? (a) : (b), 0 ? (a) : (b))
#define mixed_clamp(a, low, high) mixed(min, mixed(max, a, low), high)
"""


def computing_in(result: DType, signature: str, body: str, **parameters: DType) -> str:
    """A function whose arithmetic on these parameters is as wide as `result`.

    Without this, `x * x` would overflow in the input's type before it reached a wider sum.
    """
    wide_body = body
    for name, dtype in parameters.items():
        if not re.search(rf"(?<![\w.]){name}{_FIELDS}\s*{_CHANGE}|(?:\+\+|--)\s*{name}\b", code_only(body)):
            wide_body = _with_casts(wide_body, name, dtype, result)
        elif wide := _wider(dtype, result):
            signature = re.sub(rf"\w+ {name}\b", f"{wide} {name}", signature)
    if not any(_wider(leaf, result) for dtype in parameters.values() for leaf, _ in leaves(dtype)):
        return function(signature, body)
    mixed = re.sub(r"\b(f?min|f?max|pow|fmod|hypot|atan2|copysign|fdim)\s*\(", r"mixed(\1, ", wide_body)
    mixed = re.sub(r"\bclamp\s*\(", "mixed_clamp(", mixed)
    return function(signature, mixed) if mixed == wide_body else _MIXED + function(signature, mixed)


def as_stored(expression: str) -> str:
    """A map in which `x` has the input's own type, whatever is computed in. It is for conditions."""
    return f"const input_t stored = x;\n    {{ const input_t x = stored;\n    {function_body(expression)} }}"


def index_function(name: str, index: str) -> str:
    """A span's index as a `long`. A plain conversion would make 0 of -0.5, and anything of NaN, so those give -1."""

    def tested(value: str) -> str:
        declared = f"const __typeof__(({value}) + 0) span_cell = ({value});"
        return f"{{ {declared}\n    return span_cell >= 0 && span_cell < {2**30} ? (long)span_cell : -1; }}"

    return function(f"long {name}(input_t x, long i)", each_return(function_body(index), tested))


def _wider(source: DType, result: DType) -> str | None:
    """The C type that a number is computed with, if its own is too narrow. A fraction is never cut off."""
    if result.kind == "f" and (source.kind in "biu" or (source.kind == "f" and source.itemsize < result.itemsize)):
        return c_name(result)
    if result.kind in "iu" and source.kind in "biu" and source.itemsize < result.itemsize:
        # C computes with narrower types as signed, so that `x - 128` can be negative. It stays that way.
        return "ulong" if source == np.uint32 and result.kind == "u" else "long"
    return None


def _with_casts(body: str, name: str, dtype: DType, result: DType) -> str:
    """Converts each read of a parameter or of its fields, but for those that need its bits or an integer."""
    types = {_without_indices(path): leaf for leaf, path in leaves(dtype, name)}

    def converted(found: re.Match[str]) -> str:
        read, offset = found["read"], found["offset"] or ""
        own = types.get(_without_indices(read)) if read else None
        if own is None or not (wide := _wider(own, result)):
            return found[0]
        before, after = code_only(body[: found.start()]).rstrip(), code_only(body[found.end() :]).lstrip()
        if re.search(r"(?:~|(?:[(,=]|\*\s*\))\s*&)$", before) or _is_within(_ON_BITS, before):
            return found[0]
        if own.kind == "f" or result.kind != "f":
            return f"(({wide}){read}){offset}"
        integer = f"({read} + 0L){offset}"
        if _needs_integer(before, after):
            return integer
        if before.endswith(("*", "/", "-", "+", "!")) or re.search(r"\(\s*\w+\s*\)$", before):
            return f"(({wide}){read}){offset}"
        # A float would round a large integer, so `x - 1700000000` and `x == 16777217` are worked out first.
        return integer if after.startswith(("==", "!=", "<", ">", "?")) else f"(({wide})({integer}))"

    reads = rf"(?<![\w.])(?<!->)(?P<read>{name}\b{_FIELDS})(?P<offset>{_WHOLE_OFFSET})?"
    return re.sub(rf"{NOT_CODE}|{reads}", converted, body, flags=re.DOTALL)


def _needs_integer(before: str, after: str) -> bool:
    is_beside_sign = re.search(rf"{_INTEGER_SIGN}$", before) or re.match(_INTEGER_SIGN, after)
    is_cast = re.search(r"\(\s*u?(?:char|short|int|long)\s*\)$", before)
    return bool(is_beside_sign or is_cast) or before.count("[") > before.count("]") or _is_within(_ON_INTEGERS, before)


def _is_within(call: str, before: str) -> bool:
    still_open: list[str] = []
    for bracket in re.findall(rf"{call}|[()]", before):
        still_open = still_open[:-1] if bracket == ")" else [*still_open, bracket]
    return any(bracket != "(" for bracket in still_open)


def _without_indices(path: str) -> str:
    return re.sub(r"\s|(?<=\[)[^]]*", "", path)

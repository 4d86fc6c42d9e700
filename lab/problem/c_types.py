"""NumPy's types and values, spelled in OpenCL C."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lab.errors import LabError

DType = np.dtype[Any]

C_NAMES: dict[DType, str] = {
    np.dtype("bool"): "uchar",
    np.dtype("int8"): "char",
    np.dtype("uint8"): "uchar",
    np.dtype("int16"): "short",
    np.dtype("uint16"): "ushort",
    np.dtype("int32"): "int",
    np.dtype("uint32"): "uint",
    np.dtype("int64"): "long",
    np.dtype("uint64"): "ulong",
    np.dtype("float32"): "float",
    np.dtype("float64"): "double",
}
TYPE_NAMES = tuple(dtype.name for dtype in C_NAMES)
NOT_CODE = r"""(?://|#)[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"""  # Comments, directives and literals.


def device_dtype(wanted: Any) -> DType:
    """`wanted` as a device holds it: in native byte order, and a struct with C's alignment."""
    try:
        dtype: DType = np.dtype(wanted)
    except (TypeError, ValueError, SyntaxError):
        raise _unknown_type(wanted) from None
    if dtype.names:
        for name in dtype.names:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise LabError(f"The field name {name!r} is no C identifier. Use letters, digits and underscores.")
        return np.dtype([(name, device_dtype(dtype[name].base), dtype[name].shape) for name in dtype.names], align=True)
    if dtype.kind in "biuf" and (native := dtype if dtype.isnative else dtype.newbyteorder("=")) in C_NAMES:
        return native
    raise _unknown_type(str(dtype))


def type_named(text: str) -> str:
    """Beside a kernel, `float` and `int` are C's types of 32 bits, where NumPy would take them for 64."""
    in_c = {name: dtype.name for dtype, name in C_NAMES.items()} | {"unsigned": "uint32", "half": "float16"}
    name = re.sub(r"^unsigned (?=\w)", "u", " ".join(text.split()).replace("long long", "long"))
    return in_c.get(name, name.removesuffix("_t") if name.removesuffix("_t") in TYPE_NAMES else text)


def _unknown_type(name: object) -> LabError:
    return LabError(
        f"The type {name!r} is not supported. Use one of {', '.join(TYPE_NAMES)}, or a structured type of those."
    )


def c_name(dtype: DType) -> str:
    """The name in C. Equal structs have equal names."""
    return f"struct_{zlib.crc32(str(dtype.descr).encode()):08x}" if dtype.names else C_NAMES[dtype]


def declarations(dtype: DType) -> Iterator[str]:
    """The typedefs that `dtype` needs, innermost first."""
    if dtype.names:
        fields = []
        for name in dtype.names:
            yield from declarations(dtype[name].base)
            fields.append(f"{c_name(dtype[name].base)} {name}{''.join(f'[{n}]' for n in dtype[name].shape)};")
        yield f"typedef struct {{ {' '.join(fields)} }} {c_name(dtype)};"


def leaves(dtype: DType, path: str = "") -> Iterator[tuple[DType, str]]:
    """Each scalar in a value, with the text that selects it, such as `.index` or `.cell[2]`."""
    if dtype.shape:
        for index in np.ndindex(dtype.shape):
            yield from leaves(dtype.base, path + "".join(f"[{k}]" for k in index))
    elif dtype.names:
        for name in dtype.names:
            yield from leaves(dtype[name], f"{path}.{name}")
    else:
        yield dtype, path


def literal(value: Any) -> str:
    """An exact C initialiser for a NumPy scalar, record or array."""
    if value.shape:
        return "{" + ", ".join(literal(element) for element in value) + "}"
    if value.dtype.names:
        return "{" + ", ".join(literal(value[name]) for name in value.dtype.names) + "}"
    if value.dtype.kind == "f":
        if np.isfinite(value):
            return repr(float(value)) + ("f" if value.dtype.itemsize == 4 else "")
        return "NAN" if np.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    suffix = {"uint": "U", "long": "L", "ulong": "UL"}.get(c_name(value.dtype), "")
    if value.dtype.kind == "i" and value == np.iinfo(value.dtype).min:
        return f"({int(value) + 1}{suffix} - 1)"
    return f"{int(value)}{suffix}"


def code_only(text: str) -> str:
    return re.sub(NOT_CODE, " ", text, flags=re.DOTALL)


def function_body(code: str) -> str:
    """An expression or statements, as the statements of a function."""
    return code if re.search(r"\breturn\b", code_only(code)) else f"return ({code.strip().rstrip(';')}\n    );"


def can_end_without_return(body: str) -> bool:
    """Whether a way through these statements plainly misses every `return`. Compilers only warn of that."""
    code = code_only(body)
    if "#" in body or re.search(r"\b(switch|goto|do)\b|\bwhile\s*\(\s*(1|true)\b|\bfor\s*\([^;]*;\s*;", code):
        return False
    code = _rewritten(code, (r"\([^()]*\)|\{[^{};]*\w[^{};]*\}", " 0 "))
    # One letter for each keyword, R for a statement that always returns, and S for any other.
    letters = {"if": "I", "else": "E", "for": "L", "while": "L", ";": "S", "{": "{", "}": "}"}
    outline = "".join(
        letters.get(word, "R") for word in re.findall(r"\breturn\b[^;]*;|\b(?:if|else|for|while)\b|[;{}]", code)
    )
    always, sometimes = r"\{S*R[RS]*\}|IRER", r"\{S*\}|I[RS]ES|ISER|I[RS](?!E)|L[RS]"
    return set(_rewritten(outline, (always, "R"), (sometimes, "S"))) == {"S"}


def _rewritten(text: str, *rules: tuple[str, str]) -> str:
    """Applies the rules until none changes anything."""
    before = None
    while text != before:
        before = text
        for pattern, replacement in rules:
            text = re.sub(pattern, replacement, text)
    return text


def each_return(body: str, rewrite: Callable[[str], str]) -> str:
    """Replaces each `return VALUE;` with the statement `rewrite(VALUE)`."""
    pattern = rf"{NOT_CODE}|\breturn\b((?:{NOT_CODE}|[^;{{])*+);"
    return re.sub(pattern, lambda found: rewrite(found[1]) if found[1] else found[0], body, flags=re.DOTALL)


def integers_only(body: str, remedy: str) -> str:
    """Statements that do not compile if they return a float. Only the compiler knows an expression's type."""

    def guarded(value: str) -> str:
        is_whole = f"__builtin_classify_type(({value})) != __builtin_classify_type(0.5f)"
        return f'{{ _Static_assert({is_whole}, "{remedy}");\n    return{value}; }}'

    return each_return(body, guarded)


def function(signature: str, body: str) -> str:
    return f"{signature}\n{{\n    {body}\n}}\n"

"""One text in OpenCL C, as a CUDA programmer would write it."""

from __future__ import annotations

import re
from functools import lru_cache

from lab.plan import lab_headers
from lab.translation.builtins import rewrite_builtins
from lab.translation.prose import prose_in_cuda
from lab.translation.signatures import mark_functions, rewrite_kernels, without_exchange
from lab.translation.text import Hidden, realigned

_TYPES = {"uchar": "unsigned char", "ushort": "unsigned short", "uint": "unsigned", "long": "long long"}
_WIDE = "unsigned long long"


@lru_cache(maxsize=256)
def to_cuda(text: str, attributes: str = "__device__") -> str:
    """Each line keeps its number. `attributes` go before each function that is no kernel.

    What CUDA has no spelling for, such as arithmetic on vectors, is left as it is and so does not compile.
    """
    hidden = Hidden(re.sub(r'(?m)^(\s*#\s*include\s*")([^"]+)"', lambda m: f'{m[1]}{header_name(m[2])}"', text))
    code = re.sub(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+OPENCL\b.*", "", hidden.code)
    code = mark_functions(rewrite_kernels(without_exchange(code)), attributes)
    code = cuda_types(rewrite_builtins(_address_spaces(code)))
    if not re.search(r"\btid\b", code):
        code = re.sub(r"\blid\b", "tid", code)
    return hidden.restore(realigned(hidden.code, code), _in_cudas_terms)


def header_name(name: str) -> str:
    """`operator.cuh` is derived from `operator.h`. A header of the user's keeps its name."""
    is_labs = name == "problem.h" or name in lab_headers()
    return name.removesuffix(".h") + ".cuh" if is_labs and name.endswith(".h") else name


def _address_spaces(code: str) -> str:
    """A pointer has no address space in CUDA, and a variable has an attribute."""

    def spelled(found: re.Match[str]) -> str:
        space, is_pointer = found[1], "*" in found[2]
        if space == "constant":
            return "__constant__ " if not is_pointer else "" if "const " in found[2] else "const "
        return "__shared__ " if space == "local" and not is_pointer else ""

    code = re.sub(r"\b(?:__)?(global|local|constant|private)[ \t]+(?=([^;=,\[()]*))", spelled, code)
    code = re.sub(r"\bconst const\b", "const", re.sub(r"\bvolatile const\b", "const volatile", code))
    return re.sub(r"\brestrict\b", "__restrict__", code)


def cuda_types(code: str) -> str:
    """`ulong` is `size_t` where it only counts, and else the type that CUDA's atomics take."""
    is_data = re.search(r"\bulong\s*\*|\btypedef\b.*\bu?long\b|\bFOR_EACH_SCALAR\(DO\b", code)
    types = _TYPES | {"ulong": _WIDE if is_data else "size_t"}
    code = re.sub(rf"\b(?:long long|{'|'.join(types)})\b", lambda found: types.get(found[0], found[0]), code)
    return re.sub(r"\b(\d+U?)L\b", r"\1LL", code)


def _in_cudas_terms(comment: str) -> str:
    comment = re.sub(r"\bmem_fence\b(?:\(CLK_\w+\))?", "__threadfence()", comment)  # As the code is translated.
    comment = prose_in_cuda(comment.replace("sub-group (CUDA's warp)", "sub-group"))
    return re.sub(r"\b\w+\.h\b", lambda found: header_name(found[0]), comment)

"""What stands in for the toolkit's headers: the lab's own, and the C++ library that comes with clang."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lab.compiler import clang
from lab.compiler.cuda import declarations, halves, maths
from lab.compiler.cuda.declarations import Declared
from lab.compiler.cuda.macros import QUALIFIERS

NAMESPACES = {"std", "cuda", "cub", "cooperative_groups"}

_OF_THE_TOOLKIT = re.compile(
    r"(hip|hipcub|cub|thrust|cooperative_groups|crt|nvtx3|bits)/.*|(cuda|nv)/[\w/]*"
    r"|(cuda(_(runtime(_api)?|fp(16|8|6|4)|bf16|profiler_api|device_runtime_api|occupancy|pipeline|gl_interop))?"
    r"|cublas(_v2|Lt)?|cufft(Xt)?|curand(_kernel)?|cusparse(_v2)?|cusolver\w*|cudnn|cuComplex|nvrtc|nvToolsExt|mma"
    r"|cooperative_groups|device_(launch_parameters|functions|atomic_functions|types)|vector_(types|functions)"
    r"|math_(constants|functions)|sm_\d\d_(atomic_functions|intrinsics)|driver_(types|functions)|builtin_types|omp)\.h"
)
_OF_COURSES = re.compile(r"(.*/)?(helper_(cuda|functions|timer|string|math)|wb|book|gputimer|solve)\.h")
_LIBRARY_FOLDERS = ("libcxx/include", "include", "libc/include/x86_64-linux-musl", "libc/include/generic-musl")
_LIBRARY_SETTINGS = (
    "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=0 HAS_MONOTONIC_CLOCK=0 HAS_MUSL_LIBC=1 HAS_LOCALIZATION=0 "
    "HAS_WIDE_CHARACTERS=0 HAS_FILESYSTEM=0 PSTL_BACKEND_SERIAL REMOVE_TRANSITIVE_INCLUDES "
    "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"
)
_IN_LIBRARY = {
    "limits": r"numeric_limits",
    "type_traits": r"(is|has|add|remove|make)_\w+|(enable_if|conditional|decay|common_type|underlying_type)(_t)?|void_t"
    r"|\w+_constant|(true|false)_type|(con|dis)junction(_v)?|negation(_v)?|invoke_result(_t)?|aligned_storage(_t)?",
    "utility": r"(make_)?(pair|(index|integer)_sequence(_for)?)|move|forward|swap|exchange|declval|as_const",
    "tuple": r"(make_|forward_as_)?tuple(_\w+)?|tie|apply",
    "array": r"array|c?r?(begin|end)",
    "iterator": r"distance|advance|iterator_traits|\w+_iterator(_tag)?",
    "numeric": r"accumulate|gcd|lcm|iota|inner_product|partial_sum|(in|ex)clusive_scan",
    "optional": r"(make_)?optional|nullopt",
    "complex": r"complex",
    "cstddef": r"byte|nullptr_t",
    "__algorithm/min.h": r"min",
    "__algorithm/max.h": r"max",
    "__functional/operations.h": r"plus|minus|multiplies|divides|modulus|negate|(less|greater)(_equal)?|(not_)?equal_to"
    r"|(logical|bit)_(and|or|xor|not)",
    "functional": r"invoke|c?ref|reference_wrapper",
    "algorithm": r"clamp|minmax(_element)?|(min|max)_element|(lower|upper)_bound|(fill|copy)(_n)?|(all|any|none)_of"
    r"|(find|count)_if|for_each|transform|reverse",
}
"""The library's headers that device code can use, each with the names for which it is read. All would take a second."""
_WITH_THE_C_LIBRARY = ("array", "iterator", "optional", "complex", "functional", "algorithm")
_FOR_THE_HOST = ("__new/global_new_delete.h", "cstdlib", "cstring", "cmath", "cstdio")
"""Those need these, whose functions would clash with the lab's if they were declared for the device."""
_BRACED_LIST = re.compile(r":\s*\{|auto\b[^;(]*=\s*\{|initializer_list")


class Part(NamedTuple):
    """A header of the lab's that a program gets only if it asks for it."""

    file: str
    header: str
    """What to include for it."""
    comes_with: str
    """A pattern of all the headers that bring it."""
    names: str
    """A pattern of the words that need it."""
    generated: Callable[[], Iterable[Declared]] = tuple
    within: str = ""
    """The file of the part that it adds to."""
    is_common: bool = True
    """It is the toolkit's, so any header may have included it, and its names tell that it is meant."""


_WITH_HALVES = r"(hip)?cub/.*|thrust/.*|cuda/.*|cooperative_groups.*|cublas.*|cusparse.*|cusolver.*|cudnn\.h|mma\.h"
_WITH_LIBCU = r"(hip)?cub/.*|thrust/.*|cuda/.*|cooperative_groups.*"
_GROUPS, _OF_BFLOAT16 = "cooperative_groups.cuh", r"(__|make_|nv_)\w*bfloat16\w*"
_SCANS = r"(in|ex)clusive_scan(_update)?"
_REDUCTIONS = r"reduce(_(update|store)_async)?"
PARTS = (
    Part(
        "halves.cuh",
        "cuda_fp16.h",
        rf"cuda_(fp|bf)\d+\.h|hip/.*fp16\.h|{_WITH_HALVES}",
        rf"(nv_|make_)?half2?|__\w*half\w*|__(low|high)2float|{_OF_BFLOAT16}",
        halves.of_half,
    ),
    Part("bfloat16.cuh", "cuda_bf16.h", rf"cuda_(bf16|fp\d)\.h|{_WITH_HALVES}", _OF_BFLOAT16, halves.of_bfloat16),
    Part(
        "complex.cuh",
        "cuComplex.h",
        r"cuComplex\.h|cu(fft|blas|sparse|solver).*",
        r"(make_)?cu(fft)?(Float|Double)?Complex\w*|cufft(Double)?Real|cuC(real|imag|onj|add|sub|mul|div|abs|fma)f?",
    ),
    Part(
        "functional.cuh",
        "cuda/functional",
        _WITH_LIBCU,
        r"m(ax|in)imum|ceil_div|round_(up|down)|\w+_power_of_two|(ceil_)?ilog2|proclaim_return_type|popcount"
        r"|bit_(cast|width|floor|ceil)|count[lr]_zero|has_single_bit",
    ),
    Part(
        "atomic.cuh",
        "cuda/atomic",
        _WITH_LIBCU,
        r"atomic(_(ref|thread_fence|bool|u?int))?|(memory_order|thread_scope)\w*",
    ),
    Part(_GROUPS, "cooperative_groups.h", r"(hip/hip_)?cooperative_groups.*", r"cooperative_groups"),
    Part(
        "group_operators.cuh",
        "cooperative_groups/reduce.h",
        r"cooperative_groups/(reduce|scan)\.h",
        rf"plus|less|greater|bit_(and|or|xor)|{_REDUCTIONS}|{_SCANS}",
        within=_GROUPS,
    ),
    Part("group_reduce.cuh", "cooperative_groups/reduce.h", r".*/reduce\.h", _REDUCTIONS, within=_GROUPS),
    Part("group_scan.cuh", "cooperative_groups/scan.h", r".*/scan\.h", _SCANS, within=_GROUPS),
    Part("cub.cuh", "cub/cub.cuh", r"(hip)?cub/.*|thrust/.*", r"cub"),
    Part(
        "helper_math.cuh",
        "helper_math.h",
        r"(.*/)?helper_math\.h",
        r"lerp|clamp|dot|length|(make_)?(float|u?int)[234]",
        is_common=False,
    ),
)


def folders() -> dict[str, Path]:
    """All that clang may read, by the paths under which it sees them."""
    library = {f"/library/{k}": clang.folder() / "lib" / name for k, name in enumerate(_LIBRARY_FOLDERS)}
    return {"/toolkit": Path(__file__).with_name("headers"), **library}


def flags() -> list[str]:
    included = [word for path in folders() for word in ("-isystem", path)]
    return [*included, *(f"-D_LIBCPP_{setting}" for setting in _LIBRARY_SETTINGS.split())]


def stands_in_for(header: str) -> bool:
    """Whether it is a header of the toolkit, of a course, of C or of C++, so that nothing is lost by leaving it out."""
    is_plain = bool(re.fullmatch(r"(\w+/)?\w{1,40}(\.h)?", header))
    in_library = is_plain and any((clang.folder() / "lib" / name / header).is_file() for name in _LIBRARY_FOLDERS)
    return in_library or is_of_the_toolkit(header) or is_of_a_course(header)


def is_of_a_course(header: str) -> bool:
    """Courses and books hand these out, and programs are passed on without them."""
    return bool(_OF_COURSES.fullmatch(header))


def is_of_the_toolkit(header: str) -> bool:
    return bool(_OF_THE_TOOLKIT.fullmatch(header))


@cache
def _runtime() -> str:
    lines = [f"#define {word} __attribute__(({word.strip('_')}))" for word in QUALIFIERS]
    lines += ['#define __AS(operation, signs) __asm__("lab." #operation "." #signs)', "#include <c.cuh>"]
    return "\n".join([*lines, *declarations.vectors()])


def parts_for(words: Collection[str], headers: Collection[str] | None) -> list[Part]:
    """Those that these words need and these headers bring. None stands for any header."""
    parts: dict[str, Part] = {}
    for part in PARTS:
        is_brought = part.is_common if headers is None else any(map(re.compile(part.comes_with).fullmatch, headers))
        if is_brought and part.within in ("", *parts) and any(map(re.compile(part.names).fullmatch, words)):
            parts[part.file] = part
    return list(parts.values())


def _asked_for(table: Iterable[Declared], words: Collection[str]) -> Iterable[str]:
    return dict.fromkeys(text for name, text in table if name in words)


def header_for(name: str, parts: Collection[Part]) -> str | None:
    """What a program that has these parts must include to get this name."""
    files = ("", *(part.file for part in parts))
    lacking = (part for part in reversed(PARTS) if part not in parts and part.within in files and part.is_common)
    return next((part.header for part in lacking if re.fullmatch(part.names, name)), None)


def declared(text: str, parts: Iterable[Part], with_library: bool = True) -> str:
    """What clang reads before this program. One that still has its own `#include`s needs nothing of C++'s library."""
    words = set(re.findall(r"\w+", text))
    lines = [
        "#include <runtime.cuh>",
        *_asked_for(declarations.intrinsics(), words),
        *(_library(text) if with_library else ()),
    ]
    for part in parts:
        lines += [f"#include <{part.file}>", *_asked_for(part.generated(), words)]
    own = "\n".join(lines)
    return "\n".join([_runtime(), *maths.declared(words | _words_of(own)), own])


def _words_of(code: str) -> set[str]:
    """With those of the lab's headers that it includes."""
    headers = (folders()["/toolkit"] / name for name in re.findall(r"#include <(\w+\.cuh)>", code))
    return set(re.findall(r"\w+", code)).union(*(_words_of(path.read_text("utf-8")) for path in headers))


def _library(text: str) -> Iterator[str]:
    """Its functions are declared for the device too, as those of `cuda::std` are."""
    names = set(re.findall(r"\bstd\s*::\s*(\w+)", text))
    if re.search(r"\bnamespace\b[^;{]*\bstd\s*;", text):
        names = set(re.findall(r"\w+", text))
    headers = [header for header, pattern in _IN_LIBRARY.items() if any(map(re.compile(pattern).fullmatch, names))]
    headers += ["initializer_list"] if _BRACED_LIST.search(text) else []
    if not set(headers).isdisjoint(_WITH_THE_C_LIBRARY):
        yield from _for_the_device(["__new/exceptions.h"])
        yield from (f"#include <{header}>" for header in _FOR_THE_HOST)
    yield from _for_the_device([*headers, "__new/placement_new_delete.h"] if re.search(r"\bnew\b", text) else headers)


def _for_the_device(headers: Iterable[str]) -> Iterator[str]:
    yield "#pragma clang force_cuda_host_device begin"
    yield from (f"#include <{header}>" for header in headers)
    yield "#pragma clang force_cuda_host_device end"

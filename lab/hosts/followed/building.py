"""Compiles the host code of a CUDA file to IR, as far as it compiles.

Clang gets the expanded file without the bodies of its device code. Where it finds errors, names that a missing header
may declare are declared as unknown, and then the functions that still have errors are left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from lab import limits
from lab.compiler import clang, cuda_file, diagnostics
from lab.compiler.building import PROGRAM
from lab.compiler.cache import cached
from lab.compiler.cuda import declarations, toolkit
from lab.compiler.cuda.file import CudaFile
from lab.compiler.cuda.macros import QUALIFIERS
from lab.compiler.cuda.outline import ALWAYS, Declaration, closing
from lab.compiler.llvm.module import Module
from lab.hosts.cuda import HEADERS
from lab.hosts.followed.graph import REFUSED, STUB, Calls
from lab.plan import Source
from lab.program.errors import Site, SourceError

_FLAGS = (
    "-x cuda -triple x86_64-unknown-linux-musl -aux-triple nvptx64-nvidia-cuda -target-sdk-version=12.0 -std=c++17 "
    "-fcxx-exceptions -fexceptions -fignore-exceptions -fno-threadsafe-statics -ffp-contract=off -fno-strict-return "
    "-Wno-everything -ferror-limit 200 -D_GNU_SOURCE -U_LIBCPP_REMOVE_TRANSITIVE_INCLUDES"
)
_WITH_ALL_OF_IT = ("MONOTONIC_CLOCK", "LOCALIZATION", "FILESYSTEM", "RANDOM_DEVICE")
_TO_IR = (
    "-emit-llvm -O0 -disable-llvm-passes -disable-llvm-verifier -disable-free -debug-info-kind=line-tables-only "
    "-fdebug-compilation-dir=/nowhere -fno-validate-pch -include-pch /compiled -include /declarations"
)
_OF_CPP = "algorithm chrono fstream iomanip iostream numeric random vector"
_BUILT_IN = """
typedef __SIZE_TYPE__ size_t;
#include <shapes.cuh>
typedef unsigned uint;
#define CUDART_VERSION 13020
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) kernel<<<grid, block, bytes, stream>>>(__VA_ARGS__)
#include <host.cuh>
inline void __assert(bool holds) { if (!holds) abort(); }
"""
_HALVES = {"__half": ("half",), "__nv_bfloat16": ("nv_bfloat16",), "__half2": ("half2",)}
_UNDECLARED = re.compile(r"(use of undeclared identifier|unknown type name|no member named) '(\w+)'(?: in '(\w+)')?")
_MOST_ROUNDS = 8


@dataclass
class HostCode:
    ir: str
    sites: list[Site]
    refusals: list[tuple[str, Site, str]] = field(default_factory=list)
    """For each function that launches and does not compile: its name, and clang's first error in it."""

    @cached_property
    def calls(self) -> Calls:
        return Calls(Module(self.ir, PROGRAM))

    @cached_property
    def on_device(self) -> dict[str, set[str]]:
        """For each function that has been followed, the pointer parameters that it uses as the device's."""
        return {}

    def site_of(self, symbol: str) -> Site:
        return self.site(self.calls.module.functions[symbol].metadata.get("!dbg"))

    def name_of(self, symbol: str) -> str:
        module = self.calls.module
        return module.debug.name(module.functions[symbol].metadata.get("!dbg"))

    def kernel_of(self, stub: str) -> str:
        """As `compile_kernel` takes it. Empty for a kernel of another file."""
        if stub not in self.calls.module.functions:
            return ""
        path, rest = list[str](), stub.removeprefix("@_ZN")
        while (length := re.match(r"\d+", rest)) and STUB not in (part := rest[length.end() :][: int(length[0])]):
            path, rest = [*path, part], rest[length.end() + len(part) :]
        return "::".join([*(part for part in path if part != "_GLOBAL__N_1"), self.name_of(stub)])

    def site(self, record: str | None) -> Site:
        location = self.calls.module.debug.location(record) if record else None
        return self.sites[min(location.line, len(self.sites)) - 1 if location else 0]


@lru_cache(maxsize=8)
def host_code(source: Source, *wanted: str) -> HostCode:
    """With the functions that reach a kernel, and those that are `wanted`."""
    return _compiled(source, _headers(), wanted)


@cache
def _headers() -> tuple[tuple[str, str], ...]:
    here = Path(__file__).parent
    paths = [here / "unknown.h", HEADERS / "cuda_runtime.h", HEADERS / "host.cuh"]
    paths += sorted(HEADERS.glob("stand_ins/thrust*.h"))
    return (
        *((f"/runtime/{path.name}", path.read_text("utf-8")) for path in paths),
        ("/made by", Path(__file__).read_text("utf-8")),  # So that the cache knows of a change here.
    )


def launching_functions(file: CudaFile) -> dict[str, int]:
    """Those of the host that reach a kernel by name, each with its line. Only they make it worth compiling the host."""
    draft = _Draft(file)
    return {file.own_name(own): file.site_at(own.parameters or own.span[0]).main_line for own in draft.launching}


def named_kernels(file: CudaFile, function: str) -> list[str]:
    """Those that a function of the host can reach by name."""
    names = _reached(file, [function], {})
    return [key for key in file.kernels if key.rpartition("::")[2] in names]


def _flags() -> list[str]:
    return [
        "-isystem",
        "/runtime",
        *toolkit.flags(),
        *_FLAGS.split(),
        *(f"-D_LIBCPP_HAS_{part}=1" for part in _WITH_ALL_OF_IT),
    ]


@cached
def _precompiled(headers: tuple[tuple[str, str], ...]) -> bytes:
    """The C++ library takes clang two seconds to read, and a tenth of that in this form."""
    flags = [*_flags(), "-emit-pch", "-fpch-instantiate-templates", "/library.h"]
    output = clang.run(flags, dict(headers), toolkit.folders(), limits.IR_BYTES)
    if not output.data:
        raise SourceError("unsupported", diagnostics.first_error(output.diagnostics).sentence)
    return output.data


@cached
def _compiled(source: Source, headers: tuple[tuple[str, str], ...], wanted: tuple[str, ...]) -> HostCode:
    file = cuda_file(replace(source, undefines=(*source.undefines, "__CUDA_ARCH__")))
    lines = [f"#define {word} __attribute__(({word.strip('_')}))" for word in QUALIFIERS]
    lines += [*declarations.vectors(), _BUILT_IN]
    lines += [f"#include <{header}>" for header in _OF_CPP.split() if {"std", "thrust"} & set(file.words)]
    headers, draft = (*headers, ("/library.h", "\n".join(lines))), _Draft(file, wanted)
    files: dict[str, str | bytes] = {**dict(headers), "/compiled": _precompiled(headers)}
    for _ in range(_MOST_ROUNDS):
        files |= {PROGRAM: file.edited(draft.changes), "/declarations": "\n".join(draft.declared())}
        output = clang.run([*_flags(), *_TO_IR.split(), PROGRAM], files, toolkit.folders(), limits.IR_BYTES)
        if output.data:
            return HostCode(output.text, file.expanded.sites, draft.refusals)
        if not draft.mend([one for one in diagnostics.read(output.diagnostics) if one.level == "error"]):
            break
    raise SourceError("unsupported", diagnostics.first_error(output.diagnostics).sentence)


def _reached(file: CudaFile, names: Iterable[str], left_out: dict[int, str]) -> set[str]:
    found, pending = set(), set(names)
    while pending:
        found.add(name := pending.pop())
        spans = (declaration.span for declaration in file.outline.by_name.get(name, ()))
        pending |= {file.words[k] for span in spans for k in span if k not in left_out} - found
    return found


class _Draft:
    """What clang is given next."""

    def __init__(self, file: CudaFile, wanted: Iterable[str] = ()) -> None:
        self.file, outline = file, file.outline
        self.changes: dict[int, str] = {}
        self.refusals: list[tuple[str, Site, str]] = []
        self._unknown: dict[str, str] = {}
        """For each name: `value`, `type` or `member`."""
        self._dropped: set[str] = set()
        for function in (*outline.functions(), *file.kernels.values()):
            if function.body and not outline.is_marked(function, ("__host__", "constexpr")):
                self._with_body(function, "{}")
        for k, word in enumerate(file.words):  # Some editors write a launch as `<< <` and `>> >`, which nvcc takes.
            if k not in self.changes and (word, *file.words[k + 1 : k + 2]) in (("<<", "<"), (">>", ">")):
                self.changes |= {k: word + word[0], k + 1: " "}
            elif k not in self.changes and re.fullmatch(r"hip(?!LaunchKernelGGL)[A-Z]\w+", word):
                self.changes[k] = f"cuda{word[3:]}"
        self.launching = launching = [own for own in outline.declarations if self._launches(own)]
        needed = _reached(file, [ALWAYS, *wanted, *(name for own in launching for name in own.names)], self.changes)
        for own in outline.declarations:
            is_foreign = file.is_for_absent(own) or (ALWAYS in own.names and self._names_the_toolkit(own))
            if is_foreign or (needed.isdisjoint(own.names) and own not in launching):
                self.changes |= dict.fromkeys(own.span, " ")

    def _names_the_toolkit(self, own: Declaration) -> bool:
        return own.parameters is None and any(self.file.words[k] in toolkit.NAMESPACES - {"std"} for k in own.span)

    def _launches(self, own: Declaration) -> bool:
        if own.body is None or self.file.outline.is_marked(own, ("__global__",)):
            return False
        names = _reached(self.file, (self.file.words[k] for k in own.span if k not in self.changes), self.changes)
        return any(key.rpartition("::")[2] in names for key in self.file.kernels)

    def _with_body(self, function: Declaration, body: str) -> None:
        assert function.body
        inside = range(function.body, closing(self.file.words, function.body) + 1)
        self.changes |= dict.fromkeys(inside, " ") | {function.body: body}

    def declared(self) -> Iterator[str]:
        words = set(self.file.words)
        for header in self.file.expanded.absent:
            if re.fullmatch(r"(sys/)?\w+(\.h)?", header) and not header.startswith(("omp", "cuda")):
                yield f"#if __has_include(<{header}>)\n#include <{header}>\n#endif"
        if any(header.startswith("thrust/") for header in self.file.expanded.absent):
            yield "#include <thrust.h>"
        halves = [name for name, (short,) in _HALVES.items() if {name, short} & words and not self.file.declares(short)]
        if self._unknown or halves:
            members = (f"static __Unknown {name};" for name, role in self._unknown.items() if role == "member")
            yield f"#define __LAB_MEMBERS {' '.join(members)}\n#include <unknown.h>"
        for name in halves:
            yield f"struct {name} : __Unknown {{ using __Unknown::__Unknown; short bits[{1 + name.endswith('2')}]; }};"
            yield f"typedef {name} {_HALVES[name][0]};"
        for name, role in self._unknown.items():
            yield {"value": f"extern __Unknown {name};", "type": f"typedef __Unknown {name};"}.get(role, "")
        yield from (f'extern "C" void {REFUSED[1:]}{k}();' for k in range(len(self.refusals)))

    def mend(self, errors: list[diagnostics.Diagnostic]) -> bool:
        """Whether there is anything new to try. Names come first, since one that is missing causes other errors."""
        before = dict(self._unknown), dict(self.changes)
        for error in errors:
            found = _UNDECLARED.match(error.message)
            if found and found[3] in (None, "__Unknown") and (found[3] or self._may_be_missing(found[2])):
                role = "member" if found[3] else "type" if self._is_type(found[2]) else "value"
                self._unknown.setdefault(found[2], role)
        if self._unknown == before[0]:
            for own, (line, message) in self._first_errors(errors).items():
                self._leave_out(own, line, message)
        return (self._unknown, self.changes) != before

    def _may_be_missing(self, name: str) -> bool:
        """Each name of the toolkit that the lab lacks counts too."""
        is_of_toolkit = re.match(r"(make_)?cu[A-Za-z]|CU[A-Z]|nv|omp_|__", name)
        lacks_header = self.file.missing or any(map(toolkit.is_of_a_course, self.file.expanded.absent))
        return bool(lacks_header or is_of_toolkit or self._dropped) and name not in self.file.kernels

    def _is_type(self, name: str) -> bool:
        words = self.file.words
        return any(
            words[k + 1].isidentifier() or words[k + 1] == "::" or (words[k + 1] in "*&" and words[k - 1] in ";{}")
            for k in range(len(words) - 1)
            if words[k] == name
        )

    def _first_errors(self, errors: list[diagnostics.Diagnostic]) -> dict[Declaration, tuple[int, str]]:
        file, found = self.file, {}
        for error in reversed(errors):
            for line in [line for path, line in error.places if path == PROGRAM][:1]:
                for own in file.outline.declarations:
                    if file.line_at(own.span[0]) <= line <= file.line_at(own.span[-1]):
                        found[own] = line, error.message
        return found

    def _leave_out(self, own: Declaration, line: int, message: str) -> None:
        """A function that launches keeps its head, unless the error is there."""
        if own.parameters is not None and own.body not in self.changes and self._launches(own):
            self._with_body(own, f"{{ {REFUSED[1:]}{len(self.refusals)}(); }}")
            self.refusals.append((self.file.own_name(own), self.file.expanded.site(line), message))
        else:
            self.changes |= dict.fromkeys(own.span, " ")
            self._dropped |= own.names

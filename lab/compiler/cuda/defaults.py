"""What the simulator runs, though nvcc 13 with its default flags refuses it. Each gets a note on what to write."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lab.compiler.cuda.file import CudaFile
from lab.compiler.cuda.outline import Declaration, closing_angle
from lab.compiler.llvm.module import Function
from lab.compiler.preprocess import Expanded
from lab.program.errors import CompilerWarning, Site
from lab.program.instructions import Kernel

_WITH_A_MASK = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__any", "__all", "__ballot")
_GONE = {
    **{name: f"{name}_sync(0xffffffff, ...), with a mask of the lanes that make the call" for name in _WITH_A_MASK},
    "__lane_id": "threadIdx.x % warpSize",
    "cub::Sum": "cuda::std::plus<>",
    "cub::Max": "cuda::maximum<>",
    "cub::Min": "cuda::minimum<>",
}
"""Each with what to write today."""
_FINE_ON_A_DEVICE = re.compile(r"/(initializer_list|[^/]*(math|stdlib)[^\"]*|move\.h|forward\.h)\"")
"""By the library's file."""


def notes(file: CudaFile, key: str, kernel: Kernel, entry: Function, program: Expanded) -> tuple[CompilerWarning, ...]:
    """For the code that this kernel reaches."""
    outline, reached = file.outline, set(file.outline.reached([key.rpartition("::")[2]]))
    functions = [function for function in outline.functions() if function.span.start in reached]
    on_device = [function for function in functions if outline.is_marked(function, ("__device__", "__global__"))]
    of_host = [function for function in functions if function not in on_device]
    found = [] if file.expanded.main.endswith(".hip") else list(_gone(file, sorted(reached)))
    found += _host_tables(file, kernel, on_device)
    if of_host or "std" in file.words:
        calls = (*_named_calls(file, on_device, of_host), *_Calls(file, program, of_host).in_(entry, file.site_of(key)))
        found += [_host_call(site, name) for site, name in calls]
    return tuple({warning.site: warning for warning in reversed(found)}.values())[::-1]


def _gone(file: CudaFile, positions: list[int]) -> Iterator[CompilerWarning]:
    for position in positions:
        name = "".join(file.words[position : position + 3]) if file.words[position] == "cub" else file.words[position]
        if name in _GONE and name not in file.outline.by_name:
            yield CompilerWarning(file.site_at(position), f"nvcc 13 has no `{name}`", f"Write {_GONE[name]}.", True)


def _host_tables(file: CudaFile, kernel: Kernel, users: list[Declaration]) -> Iterator[CompilerWarning]:
    """A constant array of the host has no address on the device."""
    for name in (array.name for array in kernel.arrays if array.space == "constant" and array.type.kind == "array"):
        declared = file.outline.by_name.get(name, ())
        if declared and not any(file.outline.is_marked(one, ("__device__", "__constant__")) for one in declared):
            for position in [k for function in users for k in function.span if file.words[k] == name][:1]:
                message = f"`{name}` is an array of the host, which nvcc refuses in device code"
                yield CompilerWarning(file.site_at(position), message, "Declare it __constant__.", True)


def _host_call(site: Site, name: str) -> CompilerWarning:
    advice = "Declare it __host__ __device__."
    if name.startswith("std::"):
        advice = "Write cuda::std:: in place of std::, and include its header from <cuda/std/...>."
    return CompilerWarning(site, f"`{name}` is a function of the host, which nvcc refuses in device code", advice, True)


def _named_calls(file: CudaFile, callers: list[Declaration], of_host: list[Declaration]) -> Iterator[tuple[Site, str]]:
    """Nvcc also refuses such a call within a constant, which leaves no trace in the IR."""
    words = file.words
    free = {name for function in of_host if function in file.outline.declarations for name in function.names}
    free -= {file.own_name(function) for function in callers}
    for k in (k for function in callers for k in range(function.body or 0, function.span.stop - 2) if function.body):
        end = closing_angle(words, k + 1) if words[k + 1] == "<" else k
        if words[k - 2] in ("sizeof", "decltype", "noexcept"):
            continue
        is_of_std = words[k - 2 : k] == ["std", "::"] and words[k - 4 : k - 2] != ["cuda", "::"]
        if words[k] == "numeric_limits" and is_of_std and words[end + 1 : end + 4 : 2] == ["::", "("]:
            yield file.site_at(k), f"std::numeric_limits::{words[end + 2]}"
        is_plain = words[k - 1] not in (".", "->", "::") and (
            words[k - 1] == "return" or not words[k - 1].isidentifier()
        )
        if words[k] in free and is_plain and words[end + 1] == "(":
            yield file.site_at(k), words[k]


class _Calls:
    """Follows a kernel's calls through the IR, as far as the functions of the host."""

    def __init__(self, file: CudaFile, program: Expanded, of_host: list[Declaration]) -> None:
        self.program, self.seen = program, set[str]()
        self.own = {(file.own_name(function), file.site_at(function.parameters or 0)) for function in of_host}
        self.has_libcu = bool(re.search(r"\bcuda\s*(::\s*std\b|;)", program.text))
        """The same functions stand for those of `cuda::std`. Then only a call that is written with `std` counts."""

    def in_(self, function: Function, site: Site) -> Iterator[tuple[Site, str]]:
        self.seen.add(function.symbol)
        module = function.module
        for i in (i for block in function.blocks for i in block.instructions if i.opcode == "call"):
            if not isinstance(symbol := i.operands[-1].what, str) or not (callee := module.functions.get(symbol)):
                continue
            location = module.debug.location(i.location) if i.location else None
            here = self.program.site(location.line) if location else site
            if (name := self._host_name(callee, self.program.word_at(*location) if location else "")) is None:
                yield from self.in_(callee, here) if symbol not in self.seen else ()
            elif name:
                yield here, name

    def _host_name(self, function: Function, first_word: str) -> str | None:
        """None for a function of the device, and empty for one of the library that nvcc takes."""
        debug, record = function.module.debug, function.metadata.get("!dbg")
        name = re.sub(r"<.+>$", "", debug.name(record))
        path = debug.node(debug.node(record).get("file")).get("filename", "")
        if path.startswith('"/library'):
            is_fine = _FINE_ON_A_DEVICE.search(path) or (self.has_libcu and first_word != "std")
            return "" if is_fine or "Artificial" in debug.node(record).get("flags", "") else f"std::{name}"
        location = debug.location(record) if record else None
        own = "operator" if name.startswith("operator") and not name.isidentifier() else name
        return name if location and (own, self.program.site(location.line)) in self.own else None

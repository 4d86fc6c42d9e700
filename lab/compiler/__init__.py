"""From a source to its kernels: clang compiles it to LLVM IR, and `translator/` turns that into instructions.

The two languages are imported where they are used, since a kernel that is in the cache needs neither.
"""

from __future__ import annotations

import re
import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from lab.compiler.cache import cached
from lab.compiler.cuda.file import CudaFile
from lab.compiler.preprocess import Expanded
from lab.plan import Source
from lab.program.errors import Site, SourceError
from lab.program.instructions import Kernel

if TYPE_CHECKING:
    from lab.compiler.opencl import OpenClFile

_LAMBDA = re.compile(r"<.*([${']|\(lambda at)")
"""Among a template's arguments, as a host's symbols or its debug records name it."""
_LOCK = threading.RLock()
"""The kernels of one file share its parsed functions, which the translation prepares in place."""


@cached
def _expanded_cuda(source: Source) -> Expanded:
    from lab.compiler.cuda.compiling import preprocess

    return preprocess(source)


@lru_cache(maxsize=32)
def cuda_file(source: Source) -> CudaFile:
    return CudaFile(_expanded_cuda(source))


@lru_cache(maxsize=32)
def _opencl_file(source: Source) -> OpenClFile:
    from lab.compiler.opencl import OpenClFile, preprocess

    return OpenClFile(source, preprocess(source))


@cached
def _opencl_names(source: Source) -> tuple[str, ...]:
    return tuple(_opencl_file(source).kernels)


def absent_headers(source: Source) -> dict[str, Site]:
    """Those that it includes and does not have, by the names that its macros make, each with the line that asks."""
    if source.language == "cuda":
        return _expanded_cuda(source).absent
    from lab.compiler.opencl import preprocess

    return preprocess(source, leaves_out_missing=True).absent


def kernel_names(source: Source) -> list[str]:
    """A template is listed without arguments."""
    return list(cuda_file(source).kernels if source.language == "cuda" else _opencl_names(source))


def has_kernel(source: Source, name: str) -> bool:
    """In CUDA the name may have namespaces before it, and a template's arguments after it."""
    return cuda_file(source).find(name) is not None if source.language == "cuda" else name in kernel_names(source)


@cached
def compile_kernel(source: Source, name: str) -> Kernel:
    """A template needs its arguments, unless all have defaults."""
    if _LAMBDA.search(name):
        raise SourceError("unsupported", f"{name.partition('<')[0]} takes a lambda.")
    if not has_kernel(source, name):
        names, start = kernel_names(source), "__global__ void" if source.language == "cuda" else "kernel void"
        found = f"Its kernels are {', '.join(names)}." if names else f"Start one with `{start}`."
        raise SourceError("compile-error", f"{source.name} has no kernel called `{name}`. {found}")
    if source.language == "cuda":
        from lab.compiler.cuda import compiling

        return compiling.compile_kernel(cuda_file(source), name)
    file = _opencl_file(source)
    with _LOCK:
        return file.compile(name)

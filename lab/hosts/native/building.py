"""Builds the host code of a CUDA program into a native one, which calls the lab in place of a GPU."""

from __future__ import annotations

import os
import platform
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lab import limits
from lab.compiler import cache, clang, diagnostics
from lab.compiler.cuda import macros, toolkit
from lab.errors import LabError
from lab.hosts.cuda import HEADERS
from lab.hosts.cuda.host import Statement
from lab.hosts.native import refusals, stand_ins
from lab.hosts.native.bodies import without_device_bodies
from lab.hosts.native.statements import Statements
from lab.plan import Source
from lab.runs.sources import load_source, named_headers

_SYSTEMS = {"linux": "linux-gnu.2.28", "darwin": "macos"}
_ANY_LANGUAGE = (
    "-emit-llvm -O0 -disable-llvm-passes -disable-free -debug-info-kind=line-tables-only -fdebug-compilation-dir=/ "
    "-pic-level 2 -funwind-tables=2 -mframe-pointer=all -ffp-contract=off -fmath-errno "
    "-fno-strict-float-cast-overflow -w"
)
_C = "-x c -std=gnu17 -Wno-implicit-function-declaration -Wno-incompatible-pointer-types"
_CXX = (
    "-std=gnu++17 -fexceptions -fcxx-exceptions -fno-strict-return -Wno-c++11-narrowing -Wno-register "
    "-Wno-reserved-user-defined-literal -Wno-non-pod-varargs -Wno-enum-enum-conversion"
)
_CUDA = "-x cuda -aux-triple nvptx64-nvidia-cuda -target-sdk-version=12.0 -fgpu-defer-diag -U__noinline__"
_GUARDS = dict.fromkeys(("__CUDA_RUNTIME_H__", "__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__"), "")
"""NVIDIA's own helper_cuda.h tells by these that it has the runtime."""
_NARROW_FLOATS = ("halves", "bfloat16")
_SPACED = re.compile(r"<< +<([^;{}]*?)>> *>")
"""Visual Studio spaces a launch's brackets so. Nvcc reads them as one token, and clang does not."""
_PATIENCE = 4
"""Seconds. A link that takes longer is building the C++ library."""


@dataclass(frozen=True)
class Program:
    executable: Path
    sources: list[Source]
    statements: list[Statement]
    paths: Mapping[str, Path]
    """Of the user's files, by name."""


def build(
    paths: Sequence[Path],
    defines: Mapping[str, object],
    include_dirs: Sequence[Path],
    folder: Path,
    on_wait: Callable[[int], object] = bool,
) -> Program:
    """`on_wait` hears the seconds so far while a first build takes long. A program that is refused raises `Refusal`."""
    require_a_system()
    paths, include_dirs = [path.absolute() for path in paths], [path.absolute() for path in include_dirs]
    # The program will run with the caller's rights, so it may include whatever they can read.
    sources = [load_source(path, defines, [*include_dirs, Path("/")]) for path in paths]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(_compile, path, source, number, include_dirs, folder)
            for number, (path, source) in enumerate(zip(paths, sources, strict=True))
        ]
        messenger = pool.submit(_messenger, Path(__file__).with_name("messenger.c").read_text("utf-8"))
        statements = Statements(lambda path: _is_the_users(path, folder))
        modules = [statements.marked(job.result()) for job in jobs]
    parts = {f"{number}.ll": module.encode() for number, module in enumerate(modules)}
    for name, contents in (parts := parts | {"messenger.o": messenger.result()}).items():
        (folder / name).write_bytes(contents)
    executable = folder / "built" / paths[0].stem
    executable.parent.mkdir()
    link = _zig(["c++", "-O0", "-g0", "-w", "-s", *parts, "-o", str(executable)], folder, on_wait)
    if link.returncode:
        raise refusals.of_linker(link.stderr, paths[0].name)
    return Program(executable, sources, statements.all, {path.name: path for path in paths} | statements.paths)


def require_a_system() -> None:
    if sys.platform not in _SYSTEMS:
        raise LabError("A whole CUDA program runs on Linux and macOS. On Windows, run the lab inside WSL.")


def _is_the_users(path: Path, folder: Path) -> bool:
    ours = (HEADERS, *toolkit.folders().values(), clang.folder(), folder)
    return not any(map(path.is_relative_to, ours)) and os.path.isfile(path)


def _compile(path: Path, source: Source, number: int, include_dirs: Sequence[Path], folder: Path) -> str:
    texts = {os.path.normpath(path.parent / name): text for name, text in source.headers} | {str(path): source.text}
    whole, own = "\n".join(texts.values()), folder / str(number)
    named = set(named_headers(whole)) - dict(source.headers).keys()
    stubs = stand_ins.texts(named, whole)
    own.mkdir()
    (own / "binary").write_text(str(number))
    flags = [*_ANY_LANGUAGE.split(), *(word for home in include_dirs for word in ("-I", str(home)))]
    flags += ["-isystem", str(HEADERS), "-isystem", str(toolkit.folders()["/toolkit"]), *_native_flags()]
    flags += ["-isystem", str(own), "-idirafter", str(path.parent)]
    flags += [f"-fmacro-prefix-map={Path.cwd()}/=", *(f"-D{name}={value}" for name, value in source.defines)]
    is_c, needs_runtime = path.suffix == ".c", any(name != "omp.h" for name in (*stubs, *named & {"cuda_runtime.h"}))
    if is_c and not needs_runtime:
        flags += _C.split()
    elif source.language == "cuda" or needs_runtime:
        (own / "prelude").write_text(_prelude(whole, named, source.language == "cuda"))
        flags += [*_CUDA.split(), *_CXX.split(), "-fcuda-include-gpubinary", str(own / "binary")]
        flags += ["-include", str(own / "prelude")]
    else:
        flags += ["-x", "c++", *_CXX.split()]
    files = {os.path.normpath(own / name): text for name, text in stubs.items()}
    files |= {name: seen for name, text in texts.items() if (seen := _for_clang(text, stubs)) != text}
    main = str(path)
    if is_c and needs_runtime:
        flags += ["-include", str(stand_ins.FOLDER / "as_c.h"), "-iquote", str(path.parent)]
        files[main := str(own / "as C")] = f'extern "C" {{\n#include "{path.name}"\n}}\n'
    while not (output := clang.run([*flags, main], files, None, limits.IR_BYTES)).text:
        error = diagnostics.first_error(output.diagnostics)
        refusal = refusals.of_compiler(error, path, whole, lambda file: _is_the_users(file, folder))
        hosts_only = files | {name: without_device_bodies(files.get(name, text)) for name, text in texts.items()}
        if refusal.kind == "unsupported" and source.language == "cuda" and hosts_only != files:
            files = hosts_only  # If such a kernel is launched, its own compiler says what the lab lacks.
        elif not is_c and refusals.may_be_of_cpp(error, whole) and stand_ins.WHOLE_LIBRARY not in flags:
            flags += ["-include", stand_ins.WHOLE_LIBRARY]  # GCC's headers include more of each other than clang's.
        else:
            raise refusal
    return output.text


def _for_clang(text: str, headers: Collection[str]) -> str:
    text = _SPACED.sub(lambda found: f"<<<{found[1]}>>>", text)
    return stand_ins.with_functors_for_the_host(text) if stand_ins.has_algorithms(headers) else text


def _prelude(text: str, headers: Collection[str], has_kernels: bool) -> str:
    """Clang reads the kernels too, though it builds only the host's side. So they need their declarations."""
    defined = macros.of_the_toolkit() | _GUARDS | {"__CONVERSION": "__host__ __device__"}
    if not has_kernels:
        del defined["__CUDACC__"], defined["__NVCC__"], defined["__noinline__"]
    lines = [f"#define {name} {value}" for name, value in defined.items()]
    parts = toolkit.parts_for(set(re.findall(r"\w+", text)), headers)
    lines += [toolkit.declared(text, parts, with_library=False), "#include <host.cuh>"]
    on_the_host = (Path(part.file).with_suffix(".h") for part in parts)
    lines += [f"#include <{stand_ins.FOLDER.name}/{name}>" for name in on_the_host if name.stem in _NARROW_FLOATS]
    return "\n".join([*lines, ""])


def _target() -> str:
    return f"{platform.machine().replace('arm64', 'aarch64')}-{_SYSTEMS[sys.platform]}"


def _native_flags() -> list[str]:
    return _flags_of_zig(_target(), str(clang.folder()))


@cache.cached
def _flags_of_zig(target: str, _: str) -> list[str]:
    """Zig knows where the headers of each system are, and how its C++ library is set up."""
    with TemporaryDirectory(prefix="lab-") as name:
        said = _zig(["c++", "-###", "-E", "-x", "c++", os.devnull], Path(name)).stderr
    words = shlex.split(next(line for line in said.splitlines() if "-cc1" in line))
    return [word for pair in pairwise(words) if pair[0] in ("-triple", "-isystem", "-D") for word in pair]


@cache.cached
def _messenger(text: str) -> bytes:
    with TemporaryDirectory(prefix="lab-") as name:
        Path(name, "messenger.c").write_text(text, "utf-8")
        _zig(["cc", "-O1", "-g0", "-c", "messenger.c", "-o", "messenger.o"], Path(name)).check_returncode()
        return Path(name, "messenger.o").read_bytes()


def _zig(words: list[str], folder: Path, on_wait: Callable[[int], object] = bool) -> subprocess.CompletedProcess[str]:
    """Zig builds its C++ library at the first link, and keeps it in the lab's cache, unless it has its own."""
    command = [str(clang.folder() / "zig"), words[0], "-target", _target(), "-fno-sanitize=all", *words[1:]]
    with TemporaryDirectory(prefix="lab-") as local:
        caches = {"ZIG_GLOBAL_CACHE_DIR": str(cache.folder().with_name("zig")), "ZIG_LOCAL_CACHE_DIR": local}
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=folder, env=caches | dict(os.environ), errors="replace", **pipes) as process:
            for turn in count(1):
                with suppress(subprocess.TimeoutExpired):
                    said, _ = process.communicate(timeout=_PATIENCE)
                    break
                on_wait(turn * _PATIENCE)
    return subprocess.CompletedProcess(command, process.returncode, "", said)

"""Sources and plans in CUDA, and the language that a notebook has chosen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from importlib import resources
from pathlib import PurePosixPath
from typing import Any, get_args

from lab.errors import LabError
from lab.plan import Language, Launch, Local, Plan, Source, kernel_text, lab_headers
from lab.translation.conditions import for_language
from lab.translation.spelling import cuda_types, header_name, to_cuda

LANGUAGES: tuple[Language, ...] = get_args(Language)
_ONLY_OPENCLS = ("SHUFFLES", "REQUEST_WARP_WIDTH", "STREAM_OUTPUT")
_SHARED_ALIGNMENT = 8
_chosen: Language = "opencl"


def use_language(language: str) -> None:
    """Has `lab.trace`, listings and views show the strategies in `"cuda"` or `"opencl"` from now on."""
    global _chosen
    _chosen = chosen_language(language)


def chosen_language(language: Any = None) -> Language:
    """The language that is named or, for None, the one that `use_language` was last given."""
    for known in LANGUAGES:
        if known == str(_chosen if language is None else language).lower():
            return known
    raise LabError(f"Unknown language {language!r}. Use one of {', '.join(LANGUAGES)}.")


def file_in(language: Language, file: str) -> str:
    """`reduce/tree.cl` is `reduce/tree.cu` in CUDA."""
    return str(PurePosixPath(file).with_suffix(".cu")) if language == "cuda" else file


def text_in(language: Language, file: str) -> str:
    """A shipped kernel, or a header such as `include/group.h`."""
    if not file.endswith(".h"):
        return to_cuda(kernel_text(file)) if language == "cuda" else kernel_text(file)
    name = header_name(PurePosixPath(file).name)
    return (language == "cuda" and cuda_headers().get(name)) or _header_in(language, kernel_text(file))


def _header_in(language: Language, text: str, attributes: str = "__device__") -> str:
    text = for_language(text, language)
    return to_cuda(text, attributes) if language == "cuda" else text


@cache
def cuda_headers() -> Mapping[str, str]:
    """The lab's headers. Those that wrap what only OpenCL has are written in CUDA, and the others are derived."""
    files = resources.files("lab.kernels").joinpath("include/cuda").iterdir()
    written = {file.name: file.read_text("utf-8") for file in files}
    return {header_name(name): _header_in("cuda", text) for name, text in lab_headers().items()} | written


@lru_cache(maxsize=256)
def source_in_cuda(source: Source) -> Source:
    """The operator gets `__host__` too, so that a host program can check a result with it."""
    if source.language == "cuda":
        return source
    own = {
        header_name(name): _header_in("cuda", text, "__host__ __device__" if name == "problem.h" else "__device__")
        for name, text in source.headers
    }
    defines = tuple((name, cuda_types(value)) for name, value in source.defines if name not in _ONLY_OPENCLS)
    if dict(defines).get("WARP_WIDTH") == "64":
        raise LabError("CUDA's warps have 32 lanes. Choose a warp width of at most 32, or OpenCL.")
    headers = tuple({**cuda_headers(), **own}.items())
    return Source(file_in("cuda", source.name), to_cuda(source.text), defines, headers, source.trusted)


def plan_in_cuda(plan: Plan) -> Plan:
    notes = {**plan.notes, **({"shuffles": "warp shuffles"} if "shuffles" in plan.notes else {})}
    return Plan(plan.buffers, tuple(map(_launch_in_cuda, plan.launches)), notes)


def _launch_in_cuda(launch: Launch) -> Launch:
    """Its local arguments become dynamic shared memory. In a `WARP_KERNEL`, the first only emulates shuffles."""
    if launch.source.language == "cuda":
        return launch
    arrays = [argument for argument in launch.args if isinstance(argument, Local)]
    sizes = [array.size * array.dtype.itemsize for array in arrays["WARP_KERNEL" in launch.source.text :]]
    if "FOR_EACH_PART" in launch.source.text:
        sizes = [size + -size % _SHARED_ALIGNMENT for size in sizes]
    args = tuple(argument for argument in launch.args if not isinstance(argument, Local))
    return replace(launch, source=source_in_cuda(launch.source), args=args, shared_bytes=sum(sizes))

"""One sentence on why a program could not be built: a fault of its own, or something that the lab does not have."""

from __future__ import annotations

import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

from lab.compiler.diagnostics import Diagnostic
from lab.errors import LabError
from lab.hosts.cuda import HEADERS
from lab.hosts.native import stand_ins
from lab.hosts.watch.calls import Place
from lab.report import say

_LIBRARIES = {
    r"cublas": "cuBLAS", r"cufft": "cuFFT", r"curand": "cuRAND", r"cusparse": "cuSPARSE", r"cusolver": "cuSOLVER",
    r"cudnn": "cuDNN", r"nccl": "NCCL", r"nvtx|nvToolsExt": "NVTX", r"nvml": "NVML", r"nvrtc": "NVRTC", r"npp": "NPP",
    r"mpi[._]": "MPI", r"opencv": "OpenCV", r"(GL|GLFW|GLUT|OpenGL)/": "OpenGL", r"(torch|ATen|c10)/": "PyTorch",
    r"boost/": "Boost", r"gtest/": "GoogleTest", r"(windows|conio)\.h": "the headers of Windows",
    r"(?-i:cu[A-Z]|CU[a-z_])": "CUDA's driver API", r"cudaGraph": "CUDA graphs",
    r"texture$|tex[123]D|cuda(Bind|Create|Destroy)?Texture|cuda(Malloc)?Array|cudaChannel": "textures",
}  # fmt: skip
"""By how their names and their headers begin."""
_UNKNOWN = re.compile(r"(?:undeclared identifier|unknown type name|no \w+ named|undefined template) '(\w+)'(.*)")
_OF_OTHERS = re.compile(r"cuda[A-Z]|thrust$|cub$|__nv|nvcuda|wb[A-Z]|sdk[A-Z]|omp_|CUT[A-Z_]|cut[A-Z]")
_MISSING = re.compile(r"'(.*)' file not found")
_STANDS_IN = re.compile(r"in (namespace )?'(thrust|cub|cuda|cooperative_groups|cudaDeviceProp)\b")


class Refusal(LabError):
    def __init__(self, kind: str, message: str, place: Place) -> None:
        super().__init__(message)
        self.kind, self.message, self.place = kind, message, place


def _lacking(what: str, place: Place) -> Refusal:
    message = say(
        "this program uses {what}, which the lab does not have. Take that part out, or check the kernels alone with "
        "`lab check`.",
        what=what,
    )
    return Refusal("unsupported", message, place)


def _library(name: str) -> str | None:
    return next((title for start, title in _LIBRARIES.items() if re.match(start, name, re.IGNORECASE)), None)


def _opens(text: str, namespace: str) -> bool:
    return bool(re.search(rf"\busing\s+namespace\s+({namespace})\b", text))


def may_be_of_cpp(error: Diagnostic, text: str) -> bool:
    """Whether the error may be about a part of C++'s library whose header was not included."""
    is_unknown = _UNKNOWN.search(error.message) or re.search("undefined template|incomplete type", error.message)
    return bool(is_unknown) and ("'std" in error.message or _opens(text, "std"))


def of_compiler(error: Diagnostic, main: Path, text: str, is_the_users: Callable[[Path], bool]) -> Refusal:
    """`text` is that of the file and of its own headers."""
    places = [*error.places, *reversed(error.included_from)]
    place = next(
        (Place(Path(file).name, line) for file, line in places if is_the_users(Path(file))), Place(main.name, 1)
    )
    if missing := _MISSING.match(error.message):
        if library := _library(missing[1]):
            return _lacking(library, place)
        message = say("'{name}' was not found. Put it beside the program, or name its folder with -I.", name=missing[1])
        return Refusal("compile-error", message, place)
    if unknown := _UNKNOWN.search(error.message):
        name, words = unknown[1], re.findall(r"\bcuda\w+", (HEADERS / "cuda_runtime.h").read_text("utf-8"))
        if alike := get_close_matches(name, words, 1, 0.9):
            return Refusal(
                "compile-error", say("there is no `{name}`. Did you mean `{a}`?", name=name, a=alike[0]), place
            )
        if library := _library(name):
            return _lacking(library, place)
        if _OF_OTHERS.match(name) or _STANDS_IN.search(unknown[2]) or _opens(text, "thrust|cub"):
            return _lacking(f"`{name}`", place)
    files = [Path(file) for file, _ in error.places]
    if ours := [file for file in files if file.parent == stand_ins.FOLDER or files[0].parent == file.parent == HEADERS]:
        title = {"thrust": "Thrust", "cub": "CUB"}.get(ours[0].stem.partition("_")[0], ours[0].name)
        return _lacking(say("a form of what {library} offers", library=title), place)
    if re.search(r"'(const )?(thrust|cub)::|_iterator<|device_(vector|ptr|reference)<", error.message):
        return _lacking("a form of what Thrust or CUB offers", place)
    if "reference to __device__ function" in error.message and re.search(r"\b(thrust|cub)/", text):
        return _lacking("a functor of Thrust or CUB that only a device can run", place)
    if lacked := re.search(r"the simulator does not run (.*)", error.message):
        return _lacking(lacked[1], place)
    if re.search(r"\basm\b", error.message):
        return _lacking("inline assembly", place)
    if "kernel launch from" in error.message or "reference to __global__ function" in error.message:
        return _lacking("a launch from a kernel", place)
    if main.suffix == ".c" and any(not is_the_users(Path(file)) for file, _ in error.included_from[:1]):
        message = say("the lab builds a C file that calls CUDA as C++, where this is an error: {e}", e=error.sentence)
        return Refusal("unsupported", message, place)
    return Refusal(error.kind, error.sentence, place)


def of_linker(said: str, main: str) -> Refusal:
    place = Place(main, 0)
    if found := re.search(r"(undefined|duplicate) symbol(?: definition)?: _?(.*)", said):
        name = found[2].removeprefix("_device_stub__")
        if found[1] == "duplicate":
            message = say(
                "`{name}` is defined in two of the files. Give each once, and none that is included.", name=name
            )
        elif name == "main":
            message = say("there is no `main`, so there is no program to run. `lab check` checks kernels alone.")
        elif library := _library(name):
            return _lacking(library, place)
        else:
            message = say(
                "`{name}` is declared, but defined nowhere. Add the file that has it to the command.", name=name
            )
        return Refusal("compile-error", message, place)
    last = said.strip().partition("\n")[0]
    return Refusal("unsupported", say("the lab could not link this program: {last}", last=last), place)

"""What a program gets for a header of the toolkit, or of a course, that it does not have itself."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from lab.compiler.cuda import toolkit
from lab.hosts.cuda import HEADERS

FOLDER = HEADERS / "stand_ins"
WHOLE_LIBRARY = str(FOLDER / "stdc++.h")

_OF_CUB = re.compile(r"\b(Device(Reduce|Scan)|CubDebug\w*|CachingDeviceAllocator|\w+InputIterator|thrust)\b")
_FOR_THE_DEVICE = re.compile(r"(\]\s*__device__\b|\b__device__\b(?=[^;{}()]*\boperator\s*\(\s*\)))")


def texts(headers: Collection[str], program: str) -> dict[str, str]:
    """By the header's name. One that the lab lacks is empty, so only a program that uses it is refused."""
    own = (name for name in headers if toolkit.is_of_the_toolkit(name) or toolkit.is_of_a_course(name))
    return {name: _text(name, program) for name in own if not (HEADERS / name).is_file()}


def _text(header: str, program: str) -> str:
    if header.startswith("cuda/std/"):
        name = header.removeprefix("cuda/std/")
        return f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n"
    if header.startswith("thrust/"):
        name = "thrust_random.h" if header.startswith("thrust/random") else "thrust.h"
    elif header.startswith("cub/"):
        name = "cub.h" if _OF_CUB.search(program) else ""  # A kernel's CUB is in the prelude, and costs no time.
    else:
        name = "nvToolsExt.h" if header.startswith("nvtx3/") else posixpath.basename(header)
    return f"#include <{FOLDER.name}/{name}>\n" if (FOLDER / name).is_file() else ""


def has_algorithms(headers: Collection[str]) -> bool:
    return any(name.startswith(("thrust/", "cub/")) for name in headers)


def with_functors_for_the_host(text: str) -> str:
    """Thrust and CUB are computed on the host here, so it must be able to call their lambdas and functors."""
    return _FOR_THE_DEVICE.sub(r"\1 __host__", text)

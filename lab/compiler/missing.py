"""Tells a file that lacks only macros of its host from one that has an error.

Each such macro gets a stand-in, to learn whether anything else is wrong. What is compiled so is never run.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace

from lab.compiler import compile_kernel, kernel_names
from lab.compiler.cuda.macros import cuda_macros
from lab.compiler.opencl import macros as opencl_macros
from lab.errors import LabError
from lab.plan import Source
from lab.program.errors import SourceError

_MOST_TRIALS = 24
_LIKENESS = 0.85


def missing_macros(source: Source, kernel: str | None = None) -> dict[str, str]:
    """Each with the kind of its value. Empty unless the file compiles with them, and none looks like a slip."""
    trials = iter(range(_MOST_TRIALS))

    def ways(text: Source) -> Iterator[dict[str, str]]:
        if next(trials, None) is None:
            return
        if not (error := _error(text, kernel)):
            yield {}
        elif (name := error.undeclared) and not _is_misspelt(name, source):
            for parameters, value, kind in _stand_ins(name, text):
                more = replace(text, defines=(*text.defines, (name + parameters, value)))
                yield from ({name + parameters: kind} | rest for rest in ways(more))

    return next(ways(source), {})


def _stand_ins(name: str, source: Source) -> Iterator[tuple[str, str, str]]:
    """What follows the macro's name, its replacement, and what a message calls that."""
    if re.search(rf"\b{name}\s*\(", source.text) and f"{name}(...)" not in dict(source.defines):
        yield "(...)", "1", "EXPRESSION"
    # N is most likely a slip for a variable n, unless that only counts up to it.
    small = name.lower()
    if re.search(rf"\bfor\s*\([\w\s]*\b{small}\s*=", source.text) or not re.search(rf"\b{small}\b", source.text):
        yield "", "64", "NUMBER"
    yield from (("", "float", "TYPE"), ("", "int", "TYPE"))


def _error(source: Source, kernel: str | None) -> SourceError | None:
    try:
        for name in [kernel] if kernel else kernel_names(source):
            compile_kernel(source, name)
    except SourceError as error:
        return None if error.is_incomplete else error
    except LabError as error:  # A template, of which nothing is known without its arguments.
        return SourceError("unsupported", error.text)
    return None


def _is_misspelt(name: str, source: Source) -> bool:
    """Clang suggests the names of variables, but sees no macro that it could suggest."""
    texts = (source.text, *(text for _, text in source.headers))
    own = {found for text in texts for found in re.findall(r"#\s*define\s+(\w+)", text)}
    given = (*(cuda_macros() if source.language == "cuda" else opencl_macros("CL3.0")), *dict(source.defines))
    return bool(difflib.get_close_matches(name, own | {known.partition("(")[0] for known in given}, 1, _LIKENESS))

"""An OpenCL host often gives the compiler its group size, for the length of a local array. The file then lacks it."""

from __future__ import annotations

import re
from dataclasses import replace

from lab.compiler import kernel_names
from lab.hosts.stated import USUAL_GROUP
from lab.hosts.task.task import Task
from lab.plan import Source
from lab.simulator import SourceError

_LOCAL_ARRAY = re.compile(r"\b(?:__)?local\b[\w\s]+\[[\d\s*+]*([A-Z][A-Z0-9_]*)[\d\s*+]*\]\s*[;,]")


def size_macro(source: Source, task: Task) -> dict[str, str]:
    """With its value, if the file compiles with it and not without."""
    if source.language != "opencl" or task.is_standard:
        return {}
    if not (error := _error(source, task)) or not error.site or error.site.file != source.name:
        return {}
    line = "".join(source.text.split("\n")[error.site.line - 1 : error.site.line])
    names = {*_LOCAL_ARRAY.findall(line)} - {*dict(source.defines), *source.undefines}
    macro = dict.fromkeys(names, str(task.group_size or USUAL_GROUP))
    return macro if macro and not _error(defining(source, macro), task) else {}


def defining(source: Source, macro: dict[str, str]) -> Source:
    return replace(source, defines=(*source.defines, *macro.items()))


def _error(source: Source, task: Task) -> SourceError | None:
    try:
        kernel_names(task.typed(source)[0])
    except SourceError as error:
        return error
    return None

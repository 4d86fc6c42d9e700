"""Asks a driver which macros it defines for a build, so that the replay takes the same branches of each `#if`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyopencl as cl

from lab.plan import Source

_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|elif)\w*((?:\\\n|.)*)", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\n|.)*)", re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_OF_A_DRIVER = re.compile(r"cl_[a-z]+_\w+|__opencl_c_\w+|__[A-Z]\w*__|FP_(FAST_|ILOGB)\w+")
_OF_THE_PREPROCESSOR = re.compile(r"defined|__has_\w+|__(LINE|FILE\w*|COUNTER|DATE|TIME\w*|VA_\w+|INCLUDE_LEVEL)__")
_PROBE = """
#define LAB_QUOTED(text) #text
#define LAB_VALUE(name) LAB_QUOTED(name)
constant char lab_macros[] = ""
{}
;
kernel void lab_copy(global char *to, uint room) {{
    for (uint k = 0; k < room && lab_macros[k]; ++k) to[k] = lab_macros[k];
}}"""
_ROOM = 1 << 16


class DriversMacros:
    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], dict[str, str | None]] = defaultdict(dict)
        """For a device and options: the replacement of each name that was asked for, or None if it has none."""

    def put_into(self, source: Source, context: Any, device: Any, options: Sequence[str]) -> Source:
        """`options` are those of the build, apart from its own macros and folders."""
        names, known = _names_of_interest(source), self._known[device, *options]
        if new := sorted(names - known.keys()):
            known |= dict.fromkeys(new) | _asked(context, device, options, new)
        defines, undefines = {}, []
        for name in sorted(names):
            if (value := known[name]) is None:
                undefines.append(name)
            elif not _NAME.search(value):
                defines[name] = value
            elif name.islower() and not name.startswith(("__", "as_")):  # The driver renames a built-in function.
                defines[name] = name
        return replace(source, defines=(*defines.items(), *source.defines), undefines=(*undefines, *source.undefines))


def _names_of_interest(source: Source) -> set[str]:
    """Those that a condition tests, also through the program's own macros, and those that look like a driver's."""
    text = _COMMENT.sub(" ", "\n".join([source.text, *dict(source.headers).values()]))
    replacements: dict[str, list[str]] = defaultdict(list)
    for name, replacement in (*_DEFINITION.findall(text), *source.defines):
        replacements[name] += _NAME.findall(replacement)
    names: set[str] = set()
    new = set(_NAME.findall(" ".join(_CONDITION.findall(text))))
    while new:
        names |= new
        new = {inner for name in new for inner in replacements.get(name, ())} - names
    names = (names - replacements.keys()) | set(filter(_OF_A_DRIVER.fullmatch, _NAME.findall(text)))
    fixed = {*dict(source.defines), *source.undefines}
    return {name for name in names - fixed if not _OF_THE_PREPROCESSOR.fullmatch(name)}


def _asked(context: Any, device: Any, options: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """No call tells them, so a kernel of the lab's is built with the same options and copies them out."""
    tests = "\n".join(f'#ifdef {name}\n"{name}=" LAB_VALUE({name}) "\\n"\n#endif' for name in names)
    program = cl.Program(context, _PROBE.format(tests)).build([*options, "-w"], devices=[device])
    queue, text = cl.CommandQueue(context, device), np.zeros(_ROOM, np.uint8)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=text)
    cl.Kernel(program, "lab_copy")(queue, (1,), (1,), buffer, np.uint32(_ROOM))
    cl.enqueue_copy(queue, text, buffer)
    lines = text.tobytes().rstrip(b"\0").decode(errors="replace").splitlines()
    return {name: value for name, _, value in (line.partition("=") for line in lines)}

"""Finds out what the simulator needs to know of a live pyopencl kernel: its source, its groups and its warps."""

from __future__ import annotations

import argparse
import math
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl

from lab.errors import LabError
from lab.hosts.pyopencl.macros import DriversMacros
from lab.plan import STANDARDS, Source
from lab.runs.sources import load_source
from lab.simulator.schedule import WARP_WIDTHS

Shape = tuple[int, ...]
_USES_GROUPS = re.compile(r"get_(local_|group_id|num_groups|enqueued)|barrier|_group_")
_ANY_GROUP = 256
_PROBE = """kernel void group_shape(global uint *shape) {
    if (get_global_id(0) == 0 && get_global_id(1) == 0 && get_global_id(2) == 0)
        for (uint axis = 0; axis < 3; ++axis) shape[axis] = get_local_size(axis);
}"""


class Programs:
    def __init__(self) -> None:
        self._built: dict[int, tuple[str | bytes, str]] = {}
        self._sources: dict[tuple[str, str, Any], Source] = {}
        self._macros = DriversMacros()
        self._drivers_choice = cache(_drivers_choice)

    def built(self, _: Any, program: Any, options: Any = None, *__: Any, **___: Any) -> None:
        """The driver has no source for a program that came from pyopencl's cache of binaries, so it is kept here."""
        options, _ = program._process_build_options(program.context, options)
        self._built[program.int_ptr] = vars(program).get("_source", ""), options.decode()

    def source(self, kernel: Any, device: Any) -> Source:
        program = kernel.program
        text, options = self._built.get(program.int_ptr, ("", ""))
        if not text or (program.source and not program.source.startswith(_decoded(text))):
            text, options = program.source, program.get_build_info(device, cl.program_build_info.OPTIONS)
        if not text:
            raise LabError("its program was not built from source")
        key = _decoded(text), options, device
        if key not in self._sources:
            self._sources[key] = self._source(f"program-{len(self._sources) + 1}.cl", program.context, *key)
        return self._sources[key]

    def _source(self, name: str, context: Any, text: str, options: str, device: Any) -> Source:
        parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
        parser.add_argument("-D", action="append", default=[])
        parser.add_argument("-I", action="append", default=["."])
        parser.add_argument("-U", action="append", default=[])
        given, others = parser.parse_known_args(shlex.split(options.replace("\\", "/")))
        pairs = (define.partition("=") for define in given.D)
        defines = {macro.strip(): value if equals else None for macro, equals, value in pairs}
        std = next((std for std in STANDARDS if f"-cl-std={std}" in others), None)
        source = replace(
            load_source(text + "\n", defines, given.I, std, given.U),
            name=name,
            single_constants="-cl-single-precision-constant" in others or "cl_khr_fp64" not in device.extensions,
        )
        return self._macros.put_into(source, context, device, [word for word in others if word.startswith("-cl-")])

    def group_shape(self, kernel: Any, queue: Any, source: Source, global_size: Shape) -> Shape:
        """For a launch that leaves it to the driver. Only a kernel that knows of groups can tell which it chose."""
        required = kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, queue.device)
        if all(required):
            return tuple(required[: len(global_size)])
        if any(_USES_GROUPS.search(text) for text in (source.text, *dict(source.headers).values())):
            return self._drivers_choice(queue.context, queue.device, global_size)
        shape: Shape = ()
        for extent in global_size:
            shape += (max(size for size in range(1, _ANY_GROUP // math.prod(shape) + 1) if extent % size == 0),)
        return shape


def warp_width(kernel: Any, device: Any, source: Source, local_size: Shape) -> int:
    """That of the device if the kernel has sub-groups, since its host may have sized buffers by it."""
    if "sub_group" in source.text:
        with suppress(cl.Error, AttributeError):
            width = kernel.get_sub_group_info(
                device, cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local_size
            )
            if width < math.prod(local_size) and width not in WARP_WIDTHS:
                raise LabError(f"the simulator has no sub-groups of {width} work-items")
            return min((lanes for lanes in WARP_WIDTHS if lanes >= width), default=32)
    return 32


def _decoded(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode(errors="replace")


def _drivers_choice(context: Any, device: Any, global_size: Shape) -> Shape:
    """No call tells it, so a kernel of the lab's is launched over the same range and reports its own."""
    queue, shape = cl.CommandQueue(context, device), np.zeros(3, np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, shape.nbytes)
    cl.Kernel(cl.Program(context, _PROBE).build(devices=[device]), "group_shape")(queue, global_size, None, buffer)
    cl.enqueue_copy(queue, shape, buffer)
    return tuple(shape[: len(global_size)].tolist())

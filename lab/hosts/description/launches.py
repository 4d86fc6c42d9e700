"""The launches of a description, with the host's loops written out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.hosts.description.formulas import filled
from lab.hosts.description.schema import EACH_LEVEL, LAUNCH, LOCAL_MEMORY, UNTIL_ONE_IS_LEFT
from lab.hosts.description.section import Section
from lab.hosts.followed import as_launched
from lab.plan import Buffer, Launch, Source
from lab.program.cuda_limits import most_dynamic_bytes
from lab.runs.kernel import argument, the_kernel


@dataclass(frozen=True)
class DescribedLaunch:
    kernel: str | None
    global_size: tuple[int, ...]
    group_size: tuple[int, ...]
    offset: tuple[int, ...] | None
    args: tuple[Any, ...]
    """Buffer names, numbers, lists of numbers for vectors and structs, and `{"local": elements}`."""
    shared_bytes: int | None = None
    """CUDA's dynamic shared memory. None gives each thread one element."""

    def of(self, source: Source) -> Launch:
        kernel = the_kernel(source, as_launched(source, self.kernel))
        if len(self.args) != len(kernel.parameters):
            names = ", ".join(parameter.name for parameter in kernel.parameters)
            raise LabError(
                f"{kernel.name} takes {len(kernel.parameters)} arguments ({names}), but {len(self.args)} are given."
            )
        args = tuple(argument(parameter, given) for parameter, given in zip(kernel.parameters, self.args, strict=True))
        usual = math.prod(self.group_size) * kernel.dynamic_shared.size if kernel.dynamic_shared else 0
        shared = min(usual, most_dynamic_bytes(kernel)) if self.shared_bytes is None else self.shared_bytes
        return Launch(source, kernel.name, self.global_size, self.group_size, args, self.offset, shared_bytes=shared)


@dataclass
class Host:
    """Goes through the launches as the host program would."""

    buffers: dict[str, Buffer]
    """A loop adds those that it needs for its partial results."""
    names: Mapping[str, Any]
    """The values for formulas."""
    launches: list[DescribedLaunch] = field(default_factory=list)
    swapped: dict[str, str] = field(default_factory=dict)
    """The buffer that each name has come to mean."""

    def run(self, section: Section) -> None:
        for index, fields in enumerate(section.get("launches")):
            place = f"launch {index + 1}"
            repeat = fields.get("repeat") if isinstance(fields, Mapping) else None
            if not isinstance(repeat, Mapping):
                self._launch(place, fields, {}, {})
            elif "levels" in repeat:
                self._each_level(place, fields)
            else:
                self._until_one_is_left(place, fields)
        # What the host reads back under a name is the buffer that the name means at the end.
        outputs = {self.buffer(name).name for name, buffer in self.buffers.items() if buffer.is_output}
        self.buffers = {name: replace(buffer, is_output=name in outputs) for name, buffer in self.buffers.items()}

    def buffer(self, name: str) -> Buffer:
        return self.buffers[self.swapped.get(name, name)]

    def _each_level(self, place: str, fields: Mapping[str, Any]) -> None:
        repeat = Section(filled(fields["repeat"], self.names), f"the repeat of {place}", EACH_LEVEL)
        (length, *_), swap = repeat.integers("levels"), repeat.get("swap", ())
        if swap and (len(swap) != 2 or not all(name in self.buffers for name in swap)):
            raise repeat.error(f"needs two of the buffers {', '.join(self.buffers)} to swap")
        levels = range(max(length - 1, 0).bit_length())
        for level in levels if repeat.get("order", "up") == "up" else reversed(levels):
            self._launch(place, fields, {"level": level, "stride": 2**level}, {})
            self.swapped |= {name: self.buffer(other).name for name, other in zip(swap, swap[::-1], strict=True)}

    def _until_one_is_left(self, place: str, fields: Mapping[str, Any]) -> None:
        repeat = Section(filled(fields["repeat"], self.names), f"the repeat of {place}", UNTIL_ONE_IS_LEFT)
        source, result = (repeat.choice(key, self.buffers) for key in ("input", "output"))
        per_group = repeat.integers("inputs_per_group")[0]
        count, level = repeat.integers("count", (self.buffers[source].elements,))[0], 0
        reads, last = self.buffer(source), self.buffer(result)
        while level == 0 or count > 1:
            groups = -(-count // per_group)
            writes = last if groups == 1 else Buffer(f"partials{len(self.launches) + 1}", last.dtype, groups)
            if self.buffers.setdefault(writes.name, writes) is not writes:
                raise repeat.error(f"needs the name {writes.name!r} for its partial results. Rename that buffer")
            sized = {"groups": groups} if fields.get("global_size") is None else {}
            names = {"count": count, "groups": groups, "level": level}
            self._launch(place, sized | dict(fields), names, {source: reads.name, result: writes.name})
            reads, count, level = writes, groups, level + 1

    def _launch(self, place: str, fields: Mapping[str, Any], own: Mapping[str, int], meant: Mapping[str, str]) -> None:
        section = Section(filled(fields, {**self.names, **own}), place, LAUNCH)
        group, groups = section.integers("group_size"), section.integers("groups", None)
        if groups and (len(groups) != len(group) or "global_size" in fields):
            raise section.error("takes one number of groups for each dimension of group_size, and then no global_size")
        whole = tuple(np.multiply(groups, group, dtype=object)) if groups else section.integers("global_size")
        offset, args = section.integers("offset", None), tuple(section.get("args"))
        if not len(whole) == len(group) == len(offset or group) <= 3 or any(np.remainder(whole, group)):
            raise section.error("needs a global_size that is a multiple of its group_size, in one to three dimensions")
        for arg in args:
            if isinstance(arg, str) and arg not in self.buffers:
                raise section.error(f"names the buffer {arg!r}, but there are only {', '.join(self.buffers)}")
            if isinstance(arg, Mapping):
                Section(arg, f"an argument of {place}", LOCAL_MEMORY)
        args = tuple(meant.get(arg, self.buffer(arg).name) if isinstance(arg, str) else arg for arg in args)
        shared = math.prod(section.integers("shared_bytes")) if "shared_bytes" in fields else None
        self.launches.append(DescribedLaunch(section.get("kernel", None), whole, group, offset, args, shared))

"""Follows pyopencl's allocations, copies, fills and maps, of buffers and of the images that are made from them.

Each listener has the parameters of the function that it hears, after that function's result.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
import pyopencl._cl as native

from lab.hosts.pyopencl.patching import Patches, callers_place
from lab.hosts.pyopencl.queues import Queues
from lab.hosts.watch.conflicts import Command, Use
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.shadow import CONSTANT, HOST, UNWRITTEN, Shadow, ShadowMemory, Span, View
from lab.hosts.watch.watcher import Watcher

_FROM_HOST = cl.mem_flags.COPY_HOST_PTR | cl.mem_flags.USE_HOST_PTR
_COPIES = (
    "write_buffer", "read_buffer", "copy_buffer", "write_buffer_rect", "read_buffer_rect", "copy_buffer_rect",
    "write_image", "read_image", "copy_image", "copy_image_to_buffer", "copy_buffer_to_image",
)  # fmt: skip


def view_of(shadows: ShadowMemory, memory: Any) -> View:
    """A sub-buffer, or an image that is made from a buffer, shares the marks of that buffer."""
    size = memory.get_info(cl.mem_info.SIZE)
    if (parent := memory.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)) is not None:
        span = view_of(shadows, parent).span.part(memory.get_info(cl.mem_info.OFFSET), size)
    elif memory.type == cl.mem_object_type.BUFFER:
        span = Span(shadows.find(memory.int_ptr, size), 0, size)
    else:  # An image with memory of its own is not followed, and counts as the host's data.
        span = Span(Shadow(Runs.uniform(HOST, size)), 0, size)
    flags = memory.flags
    return View(memory.int_ptr, span, not flags & cl.mem_flags.WRITE_ONLY, not flags & cl.mem_flags.READ_ONLY)


class _Side(NamedTuple):
    """The bytes that one end of a copy covers."""

    view: View
    where: Ranges


class _Mapping(NamedTuple):
    queue: Any
    command: Command
    use: Use


class Transfers:
    def __init__(self, watcher: Watcher, queues: Queues) -> None:
        self._watcher, self._queues = watcher, queues
        self._mappings: dict[int, _Mapping] = {}
        """By the number of the map's command."""

    def install(self, patches: Patches) -> None:
        patches.listen(cl, "Buffer", after=self._allocated)
        for allocator in (native.AllocatorBase, native.MemoryPool):
            patches.listen(allocator, "__call__", after=self._allocated)
        patches.listen(native.MemoryPool, "allocate", after=self._allocated)
        for command in (*_COPIES, "fill_buffer"):
            patches.listen(native, f"_enqueue_{command}", after=getattr(self, f"_{command}"))
        for command in ("fill_image", "map_buffer", "map_image"):
            patches.listen(native, f"enqueue_{command}", after=getattr(self, f"_{command}"))
        patches.listen(cl.MemoryMap, "release", after=self._released)

    def _allocated(self, memory: Any, /, *_: Any, **__: Any) -> None:
        if memory is not None:
            mark = HOST if memory.flags & _FROM_HOST else UNWRITTEN
            self._watcher.memory.allocate(memory.int_ptr, memory.get_info(cl.mem_info.SIZE), mark)

    def _write_buffer(self, event: Any, queue: Any, mem: Any, hostbuf: Any, dst_offset: int = 0, **more: Any) -> None:
        self._copy(event, queue, HOST, self._bytes(mem, dst_offset, _bytes_in(hostbuf)), more)

    def _read_buffer(self, event: Any, queue: Any, mem: Any, hostbuf: Any, src_offset: int = 0, **more: Any) -> None:
        self._copy(event, queue, self._bytes(mem, src_offset, _bytes_in(hostbuf)), None, more)

    def _copy_buffer(self, event: Any, queue: Any, src: Any, dst: Any, byte_count: int = -1, **more: Any) -> None:
        size = min(memory.get_info(cl.mem_info.SIZE) for memory in (src, dst)) if byte_count < 0 else byte_count
        source = self._bytes(src, more.get("src_offset", 0), size)
        self._copy(event, queue, source, self._bytes(dst, more.get("dst_offset", 0), size), more)

    def _write_buffer_rect(self, event: Any, queue: Any, mem: Any, hostbuf: Any, **more: Any) -> None:
        self._copy(event, queue, HOST, self._rectangle(mem, "buffer", more), more)

    def _read_buffer_rect(self, event: Any, queue: Any, mem: Any, hostbuf: Any, **more: Any) -> None:
        self._copy(event, queue, self._rectangle(mem, "buffer", more), None, more)

    def _copy_buffer_rect(self, event: Any, queue: Any, src: Any, dst: Any, **more: Any) -> None:
        self._copy(event, queue, self._rectangle(src, "src", more), self._rectangle(dst, "dst", more), more)

    def _write_image(self, event: Any, queue: Any, mem: Any, origin: Any, region: Any, _: Any, **more: Any) -> None:
        self._copy(event, queue, HOST, self._pixels(mem, origin, region), more)

    def _read_image(self, event: Any, queue: Any, mem: Any, origin: Any, region: Any, _: Any, **more: Any) -> None:
        self._copy(event, queue, self._pixels(mem, origin, region), None, more)

    def _copy_image(self, event: Any, queue: Any, src: Any, dest: Any, region: Any, **more: Any) -> None:
        source = self._pixels(src, more["src_origin"], region)
        self._copy(event, queue, source, self._pixels(dest, more["dest_origin"], region), more)

    def _copy_image_to_buffer(self, event: Any, queue: Any, src: Any, dest: Any, **more: Any) -> None:
        source = self._pixels(src, more["origin"], more["region"])
        self._copy(event, queue, source, self._bytes(dest, more["offset"], source.where.size), more)

    def _copy_buffer_to_image(self, event: Any, queue: Any, src: Any, dest: Any, **more: Any) -> None:
        target = self._pixels(dest, more["origin"], more["region"])
        self._copy(event, queue, self._bytes(src, more["offset"], target.where.size), target, more)

    def _fill_buffer(self, event: Any, queue: Any, mem: Any, _: Any, offset: int, size: int, wait_for: Any) -> None:
        self._copy(event, queue, CONSTANT, self._bytes(mem, offset, size), {"wait_for": wait_for}, "fill")

    def _fill_image(
        self, event: Any, queue: Any, mem: Any, color: Any, origin: Any, region: Any, wait_for: Any = None
    ) -> None:
        self._copy(event, queue, CONSTANT, self._pixels(mem, origin, region), {"wait_for": wait_for}, "fill")

    def _copy(
        self, event: Any, queue: Any, source: _Side | int, target: _Side | None, more: Any, noun: str = "copy"
    ) -> None:
        """The source is the device's memory or else a mark, and the target is the device's memory or else the host."""
        uses = [Use("reads", *source)] if isinstance(source, _Side) else []
        if target:
            uses.append(Use("writes", *target))
        has_host_end = noun == "copy" and len(uses) == 1
        command = self._command(noun, queue, more.get("wait_for"), uses)
        self._queues.enqueued(command.turn, event, has_host_end and more.get("is_blocking", True))
        if not isinstance(source, _Side):
            assert target
            target.view.span.overwrite(target.where, source)
        elif target:
            origin, shadow = source.view.span.shadow, target.view.span.shadow
            target.view.span.overwrite(target.where, source.view.span.marks(source.where))
            if not shadow.name:
                shadow.name, shadow.itemsize = origin.name, origin.itemsize
        else:
            self._watcher.host_reads(source.view.span, source.where, command.place)

    def _map_buffer(
        self, result: Any, queue: Any, buf: Any, flags: int, offset: int, *args: Any, **keywords: Any
    ) -> None:
        self._map(result, queue, self._bytes(buf, offset, result[0].nbytes), flags, *args, **keywords)

    def _map_image(
        self, result: Any, queue: Any, img: Any, flags: int, origin: Any, region: Any, *args: Any, **keywords: Any
    ) -> None:
        self._map(result, queue, self._pixels(img, origin, region), flags, *args, **keywords)

    def _map(self, result: Any, queue: Any, side: _Side, flags: int, *args: Any, **keywords: Any) -> None:
        """What the host does with mapped memory cannot be seen. If it may write, all of it counts as written."""
        more = dict(zip(("shape", "dtype", "order", "strides", "wait_for", "is_blocking"), args, strict=False))
        more |= keywords
        use = Use("reads" if flags == cl.map_flags.READ else "writes", *side)
        command = self._command("map", queue, more.get("wait_for"), [use])
        self._queues.enqueued(command.turn, result[1], more.get("is_blocking", True))
        self._watcher.conflicts.map(command, use)
        holder, number = result[0].base, command.turn.number
        self._mappings[number] = _Mapping(queue, command, use)
        holder._watched_map = self, number
        self._queues.when_dropped(holder, partial(self._unmap, number))  # pyopencl unmaps it then.
        if use.verb == "reads":
            self._watcher.host_reads(side.view.span, side.where, command.place)
        else:
            side.view.span.overwrite(side.where, HOST)

    def _released(self, event: Any, holder: Any, queue: Any = None, wait_for: Any = None) -> None:
        listener, number = getattr(holder, "_watched_map", (None, 0))
        if listener is self and (command := self._unmap(number, queue, wait_for, is_explicit=True)):
            self._queues.enqueued(command.turn, event)

    def _unmap(self, number: int, queue: Any = None, wait_for: Any = None, is_explicit: bool = False) -> Command | None:
        if not (mapping := self._mappings.pop(number, None)):
            return None
        self._watcher.conflicts.unmap(mapping.command)
        turn = self._queues.enqueue(mapping.queue if queue is None else queue, wait_for)
        command = Command("unmap", callers_place() if is_explicit else mapping.command.place, turn)
        self._watcher.uses(command, [mapping.use], self._queues.may_be_held)
        return command

    def _command(self, noun: str, queue: Any, wait_for: Any, uses: list[Use]) -> Command:
        command = Command(noun, callers_place(), self._queues.enqueue(queue, wait_for))
        self._watcher.uses(command, uses, self._queues.may_be_held)
        return command

    def _bytes(self, memory: Any, offset: int, size: int) -> _Side:
        return _Side(view_of(self._watcher.memory, memory), Ranges.one(offset, size))

    def _rectangle(self, memory: Any, side: str, more: dict[str, Any]) -> _Side:
        where = Ranges.rectangle(more[f"{side}_origin"], more["region"], more.get(f"{side}_pitches"))
        return _Side(view_of(self._watcher.memory, memory), where)

    def _pixels(self, image: Any, origin: Any, region: Any) -> _Side:
        size, pitches = image.element_size, (image.row_pitch, image.slice_pitch)
        where = Ranges.rectangle((origin[0] * size, *origin[1:]), (region[0] * size, *region[1:]), pitches)
        return _Side(view_of(self._watcher.memory, image), where)


def _bytes_in(host_memory: Any) -> int:
    return host_memory.nbytes if isinstance(host_memory, np.ndarray) else memoryview(host_memory).nbytes

"""Turns pyopencl's launches into calls for the watcher, before they run, in case a kernel hangs or crashes."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
import pyopencl._cl as native

from lab.errors import LabError
from lab.hosts.pyopencl.patching import Listener, Patches, callers_place, is_called_by_pyopencl
from lab.hosts.pyopencl.programs import Programs, Shape, warp_width
from lab.hosts.pyopencl.queues import Queues
from lab.hosts.pyopencl.transfers import Transfers, view_of
from lab.hosts.watch import gaps
from lab.hosts.watch.calls import Call, GlobalArgument, LocalArgument
from lab.hosts.watch.shadow import View
from lab.hosts.watch.watcher import Watcher
from lab.plan import Array

_HIDDEN_FROM_HOST = cl.mem_flags.HOST_NO_ACCESS | cl.mem_flags.HOST_WRITE_ONLY


class _Handle(NamedTuple):
    """Stands for a buffer or an image among a kernel's arguments, without keeping it alive."""

    pointer: int


def listen(watcher: Watcher) -> Patches:
    """From now until the result is closed, the watcher hears all that goes through pyopencl."""
    patches = Patches(lambda error: watcher.miss(gaps.of_error(error), callers_place()))
    queues = Queues(watcher.order)
    for listeners in (queues, Transfers(watcher, queues), _Launches(watcher, queues)):
        listeners.install(patches)
    return patches


class _Launches:
    def __init__(self, watcher: Watcher, queues: Queues) -> None:
        self._watcher, self._queues, self._programs = watcher, queues, Programs()
        self._token = object()

    def install(self, patches: Patches) -> None:
        patches.listen(cl.Program, "build", after=self._programs.built)
        patches.listen(native, "enqueue_nd_range_kernel", before=self._launch)
        for name in ("set_arg", "_set_arg_buf", "_set_arg_svm", "_set_arg_null"):
            patches.listen(cl.Kernel, name, after=self._set)
        for name in ("_set_arg_multi", "_set_arg_buf_multi"):
            patches.listen(cl.Kernel, name, after=self._set_several)
        patches.listen(cl.Kernel, "_set_arg_buf_pack_multi", after=self._set_packed)

    def _arguments(self, kernel: Any) -> dict[int, Any]:
        """They are kept on the kernel, and so go when it goes. Those of an earlier watch may be out of date."""
        if vars(kernel).get("_watched_by") is not self._token:
            kernel._watched_by, kernel._watched_arguments = self._token, {}
        arguments: dict[int, Any] = kernel._watched_arguments
        return arguments

    def _set(self, _: Any, kernel: Any, index: int, value: Any = None) -> None:
        self._arguments(kernel)[index] = _frozen(value)

    def _set_several(self, _: Any, kernel: Any, flat: tuple[Any, ...]) -> None:
        self._arguments(kernel).update(zip(flat[::2], map(_frozen, flat[1::2]), strict=True))

    def _set_packed(self, _: Any, kernel: Any, flat: tuple[Any, ...]) -> None:
        for index, code, value in zip(flat[::3], flat[1::3], flat[2::3], strict=True):
            self._arguments(kernel)[index] = np.array(value).astype(np.dtype(code.decode())).tobytes()

    def _launch(
        self,
        queue: Any,
        kernel: Any,
        global_work_size: Shape,
        local_work_size: Shape | None,
        global_work_offset: Shape | None = None,
        wait_for: Any = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
    ) -> Listener:
        whole, group = _shapes(global_work_size, local_work_size, g_times_l)
        if not all(whole):  # pyopencl enqueues a marker instead.
            return lambda event, *_, **__: self._queues.marker(event, queue, wait_for)
        offset = None if global_work_offset is None else tuple(map(int, global_work_offset))
        turn, place, given = self._queues.enqueue(queue, wait_for), callers_place(), self._arguments(kernel)
        values = [given.get(index, "its arguments were set before the watch began") for index in range(kernel.num_args)]
        memories = {
            value: cl.MemoryObject.from_int_ptr(value.pointer) for value in values if isinstance(value, _Handle)
        }
        views = {handle: view_of(self._watcher.memory, memory) for handle, memory in memories.items()}
        try:
            args = tuple(
                _argument(queue, memories[value], views[value]) if isinstance(value, _Handle) else value
                for value in values
            )
            for reason in (argument for argument in args if isinstance(argument, str)):
                raise LabError(reason)
            if self._queues.may_be_held:  # Waiting for the queue could then hang the program.
                self._watcher.skip(kernel.function_name, gaps.USER_EVENT, place, views.values())
            else:
                if wait_for:
                    cl.wait_for_events(wait_for)
                queue.finish()
                self._watcher.launch(self._call(queue, kernel, whole, group, offset, args), turn, place)
        except Exception as error:
            self._watcher.skip(kernel.function_name, gaps.of_error(error), place, views.values())
        return lambda event, *_, **__: self._queues.enqueued(turn, event)

    def _call(self, queue: Any, kernel: Any, whole: Shape, group: Shape, offset: Shape | None, args: Any) -> Call:
        source = self._programs.source(kernel, queue.device)
        group = group or self._programs.group_shape(kernel, queue, source, whole)
        width = warp_width(kernel, queue.device, source, group)
        return Call(source, kernel.function_name, whole, group, offset, width, args, is_called_by_pyopencl())


def _argument(queue: Any, memory: Any, view: View) -> GlobalArgument | str:
    if memory.type != cl.mem_object_type.BUFFER:
        return "the simulator takes no Image as an argument"
    return GlobalArgument(view, partial(_contents, queue, memory))


def _shapes(whole: Shape, group: Shape | None, in_groups: bool) -> tuple[Shape, Shape]:
    """The global size in work-items, and the group size, which is empty if the driver is to choose it."""
    whole, group = tuple(map(int, whole)), () if group is None else tuple(map(int, group))
    if in_groups and group:
        axes = max(len(whole), len(group))
        whole, group = (*whole, 1, 1)[:axes], (*group, 1, 1)[:axes]
        whole = tuple(count * size for count, size in zip(whole, group, strict=True))
    return whole, group


def _frozen(value: Any) -> Any:
    """An argument as it is now, or in words why the simulator cannot take it."""
    if value is None:
        return None
    if isinstance(value, cl.LocalMemory):
        return LocalArgument(value.size)
    if isinstance(value, cl.MemoryObjectHolder):
        return _Handle(value.int_ptr)
    if isinstance(value, np.ndarray | np.generic):
        return value.tobytes()
    if type(value).__module__.startswith("pyopencl") or isinstance(value, cl.SVMPointer):
        return f"the simulator takes no {type(value).__name__} as an argument"
    return bytes(memoryview(value))


def _contents(queue: Any, memory: Any) -> Array:
    data = np.empty(memory.size, np.uint8)
    if memory.flags & _HIDDEN_FROM_HOST:
        hidden, memory = memory, cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, memory.size)
        cl.enqueue_copy(queue, memory, hidden).wait()
    cl.enqueue_copy(queue, data, memory)
    return data

"""Listens to the calls of functions and classes, and leaves them as they were afterwards."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import FrameType, ModuleType
from typing import Any

from lab.hosts.watch.calls import Place

Listener = Callable[..., object]


def _callers() -> Iterator[tuple[FrameType, int]]:
    """From the innermost on, without the watch and without the wrapper that pyopencl writes for each kernel."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if _package(frame) != "lab.hosts.pyopencl" and "pyopencl invoker" not in frame.f_code.co_filename:
            yield frame, line


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__package__"))


def _is_librarys(frame: FrameType) -> bool:
    return _package(frame).partition(".")[0] in ("pyopencl", "pytools")


def callers_place() -> Place:
    """The innermost line that is being run and is not pyopencl's. A file in the current folder gets a short name."""
    file, line = next(((f.f_code.co_filename, line) for f, line in _callers() if not _is_librarys(f)), ("?", 0))
    return Place(file.removeprefix(os.getcwd() + os.sep), line)


def is_called_by_pyopencl() -> bool:
    return _is_librarys(next(_callers())[0])


class _ClassStandIn:
    """A class of an extension ignores a new `__init__`. This takes its name, and acts as the class in all else."""

    def __init__(self, real: type, construct: Callable[..., Any]) -> None:
        self._real, self._construct = real, construct

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._construct(*args, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._real)

    def __subclasscheck__(self, subclass: type) -> bool:
        return issubclass(subclass, self._real)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._real,)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._real

    def __hash__(self) -> int:
        return hash(self._real)

    def __or__(self, other: Any) -> Any:
        return self._real | other

    def __ror__(self, other: Any) -> Any:
        return other | self._real


class Patches(ExitStack):
    """Listeners run one at a time, and do not hear their own calls. What one raises goes to `on_error`."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        super().__init__()
        self._on_error = on_error
        self._lock = threading.RLock()
        self._is_deaf = False
        self.callback(setattr, self, "_is_deaf", True)  # A program may have kept a patched name.

    def listen(self, owner: Any, name: str, before: Listener | None = None, after: Listener | None = None) -> None:
        """Both listeners get the call's arguments, and `after` gets its result first. `before` may return an `after`.

        What a module holds is also heard where it has been imported by name, as in an earlier cell of a notebook.
        """
        real, owners = getattr(owner, name), [owner]

        def call(*args: Any, **keywords: Any) -> Any:
            then = self._tell(before, *args, **keywords) or after
            result = real.__get__(*args) if isinstance(real, property) else real(*args, **keywords)
            self._tell(then, result, *args, **keywords)
            return result

        heard: Any = property(call) if isinstance(real, property) else call
        if isinstance(owner, ModuleType):
            modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
            owners = [module for module in modules if vars(module).get(name) is real]
        if isinstance(real, type):
            heard = _ClassStandIn(real, call)
            owners = [module for module in owners if module.__name__ != real.__module__]
        for owner in owners:
            self.callback(setattr, owner, name, real)
            setattr(owner, name, heard)

    def _tell(self, listener: Listener | None, /, *args: Any, **keywords: Any) -> Any:
        with self._lock:
            if listener is None or self._is_deaf:
                return None
            self._is_deaf = True
            try:
                return listener(*args, **keywords)
            except Exception as error:
                self._on_error(error)
            finally:
                self._is_deaf = False

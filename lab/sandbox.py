"""Runs jobs on users' source in worker processes, which have a deadline and a memory cap and may die.

Workers are plain subprocesses, because multiprocessing would run the user's script again in each.
"""

from __future__ import annotations

import atexit
import contextlib
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from lab import limits
from lab.capacity import worker_count
from lab.errors import LabError

Result = TypeVar("Result")

_INSIDE = "REDUCTION_LAB_WORKER"
_KEPT_WARM = max(worker_count(), 2)
_MOST_BUSY = 2 * _KEPT_WARM + 2
_HAS_TIMER = sys.platform != "win32"
_idle: list[subprocess.Popen[bytes]] = []
_slots = threading.BoundedSemaphore(_MOST_BUSY)


_TELLING_SECONDS = 0.25


class Progress(NamedTuple):
    """Of a launch on the simulator."""

    groups_done: int
    groups: int
    ticks: int


_listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def hearing_progress(listener: Callable[[Progress], None]) -> Iterator[None]:
    """The listener hears a few times a second from the jobs that are run within, be it here or in a worker."""
    due = time.monotonic() + _TELLING_SECONDS

    def now_and_then(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _TELLING_SECONDS
            listener(progress)

    token = _listener.set(now_and_then)
    try:
        yield
    finally:
        _listener.reset(token)


def tell(progress: Progress) -> None:
    if listener := _listener.get():
        listener(progress)


_needs_no_worker: ContextVar[bool] = ContextVar("needs no worker", default=False)
is_in_this_process = _needs_no_worker.get


@contextlib.contextmanager
def in_this_process() -> Iterator[None]:
    """For the kernels of a program that runs natively, with the caller's rights. A worker would guard nothing."""
    token = _needs_no_worker.set(True)
    try:
        yield
    finally:
        _needs_no_worker.reset(token)


class WorkerStopped(LabError):
    """The job ran out of time or memory, or it crashed its worker."""

    is_incomplete = True


class MachineBusy(LabError):
    """The job did not get its share of the processor. That says nothing about the source that it was given."""

    is_incomplete = True


def isolated(
    job: Callable[..., Result],
    *args: Any,
    seconds: float | None = None,
    capped: bool = True,
    is_cancelled: Callable[[], bool] = bool,
) -> Result:
    """Calls a module-level function in a worker. Arguments, result and exceptions travel by pickle.

    `seconds` are the job's own processor time, so neither a worker's start nor other programs use them up.
    With `math.inf` it runs until it ends or the caller is interrupted.

    With `capped=False` the job gets a worker of its own without the memory cap, which an OpenCL driver needs,
    and which is not used again, since native code may have spoilt it. Its `seconds` go by the clock, because a job
    that waits for a device uses no processor. Cancelling a job brings its deadline forward.
    """
    if os.environ.get(_INSIDE) == str(os.getpid()) or is_in_this_process():
        return job(*args)
    seconds, is_timed = seconds or limits.SECONDS, capped and _HAS_TIMER and seconds != math.inf
    request = pickle.dumps((job, args, seconds if is_timed else None))
    patience = seconds + limits.BUSY_SECONDS * is_timed
    with _slots:
        worker = _take() if capped else _start(capped=False)
        assert worker.stdin and worker.stdout
        ended = threading.Event()
        deadline = threading.Thread(target=_kill_when_due, args=(worker, patience, is_cancelled, ended))
        reusable = False
        try:
            deadline.start()
            worker.stdin.write(request)
            worker.stdin.flush()
            while isinstance(reply := pickle.load(worker.stdout), Progress):
                tell(reply)
            succeeded, result = reply
            reusable = capped and len(_idle) < _KEPT_WARM and not isinstance(result, WorkerStopped)
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.wait()
            deadline.join(0.05)
            late = f"This took longer than the limit of {seconds:g} seconds."
            remedy = "Look for a loop without end, or try a smaller size."
            if is_timed and worker.returncode == -signal.SIGPROF:
                raise WorkerStopped(f"{late} {remedy}") from None
            if deadline.is_alive():
                cause = "That is a fault of the lab, not of your kernel." if capped else "Look for a wild pointer."
                raise WorkerStopped(f"This crashed the process that ran it. {cause}") from None
            if is_timed and not is_cancelled():
                raise MachineBusy("The machine is too busy to run this, so nothing was checked. Try again.") from None
            raise WorkerStopped(f"{late} The machine may be busy. Otherwise {remedy.lower()}") from None
        finally:
            ended.set()
            if reusable:
                _idle.append(worker)
            else:
                _stop(worker)
    if succeeded:
        return result  # type: ignore[no-any-return]
    raise result


def _kill_when_due(
    worker: subprocess.Popen[bytes], seconds: float, is_cancelled: Callable[[], bool], ended: threading.Event
) -> None:
    due = time.monotonic() + seconds
    while not ended.wait(min(due - time.monotonic(), 0.1)):
        if is_cancelled() or time.monotonic() >= due:
            return worker.kill()


def warm_up(module: str) -> None:
    """Starts a worker that imports this module, while the caller goes on with its own start."""
    if not _idle:
        _idle.append(_start(capped=True, module=module))


def _take() -> subprocess.Popen[bytes]:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _start(capped=True)
        if worker.poll() is None:
            return worker
        _stop(worker)


def _start(capped: bool, module: str = "lab") -> subprocess.Popen[bytes]:
    # -P keeps the current folder off the path: a student's `numpy.py` there must not be imported.
    command = [sys.executable, "-P", "-c", f"import {module}; from lab.sandbox import _serve; _serve({capped})"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with contextlib.suppress(OSError, ValueError):
        worker.communicate()


@atexit.register
def _stop_idle_workers() -> None:
    while _idle:
        _stop(_idle.pop())


def _forget_parents_workers() -> None:
    """A forked child starts workers of its own. It only closes its copies of the pipes to the others."""
    global _slots
    _slots = threading.BoundedSemaphore(_MOST_BUSY)
    while _idle:
        _idle.pop().__exit__(None, None, None)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_parents_workers)


@contextlib.contextmanager
def _processor_time(seconds: float | None) -> Iterator[None]:
    """The system ends the process when they are used up, even in the middle of a call of C."""
    if seconds:
        signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        if seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)


def seconds_left() -> float:
    """Of the processor time of the job that calls this."""
    return (signal.getitimer(signal.ITIMER_PROF)[0] if _HAS_TIMER else 0) or math.inf


def _serve(capped: bool) -> None:
    os.environ[_INSIDE] = str(os.getpid())
    if capped and sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # A lower cap is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (limits.WORKER_BYTES, limits.WORKER_BYTES))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A kernel's printf must not reach the replies.

    def send(progress: Progress) -> None:
        replies.write(pickle.dumps(progress))
        replies.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            job, args, seconds = pickle.load(sys.stdin.buffer)
            with _processor_time(seconds), hearing_progress(send):
                reply = pickle.dumps((True, job(*args)), pickle.HIGHEST_PROTOCOL)
        except MemoryError:
            message = f"This needs more than the limit of {limits.WORKER_BYTES // 1024**3} GiB. Try a smaller size."
            reply = pickle.dumps((False, WorkerStopped(message)))
        except Exception as error:
            if not isinstance(error, LabError):
                error.add_note(traceback.format_exc())
            reply = pickle.dumps((False, error))
        replies.write(reply)
        replies.flush()

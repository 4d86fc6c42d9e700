"""CUDA's errors: which one a call returns, which stick, and which the program has asked about."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from lab.hosts.watch.calls import Place


class Code(IntEnum):
    """Each is named as in CUDA, after `cudaError`."""

    InvalidValue = 1
    MemoryAllocation = 2
    InvalidConfiguration = 9
    InvalidPitchValue = 12
    InvalidSymbol = 13
    InvalidMemcpyDirection = 21
    InvalidDeviceFunction = 98
    InvalidDevice = 101
    InvalidResourceHandle = 400
    NotReady = 600
    IllegalAddress = 700
    Assert = 710
    MisalignedAddress = 716
    LaunchFailure = 719
    CooperativeLaunchTooLarge = 720

    def __str__(self) -> str:
        return f"cudaError{self.name}"


@dataclass(eq=False)
class Failure(Exception):
    """A call that CUDA refuses. It does nothing, and the program goes on."""

    code: Code
    reason: str
    kind: str = "invalid-access"
    cause: Place | None = None
    """The line to mend, if it is not the call's."""
    related: Place | None = None
    kernel: str = ""
    place: Place = Place("", 0)  # noqa: RUF009
    is_asked: bool = False


class Errors:
    def __init__(self) -> None:
        self.failures: dict[tuple[Place, Code], Failure] = {}
        """The first at each place, unless a later one there was never asked about."""
        self.last: Failure | None = None
        self.coming: Code | None = None
        """A kernel has crashed, which the host learns when it next waits for the device."""
        self.sticky: Code | None = None
        """From then on, every call returns it."""

    def add(self, failure: Failure, place: Place, is_asked: bool) -> None:
        self.last = self.failures.setdefault((place, failure.code), failure)
        self.last.place, self.last.is_asked = place, is_asked

    def ask(self, is_heard: bool, clears: bool) -> int:
        """`cudaGetLastError` and `cudaPeekAtLastError`."""
        last = self.last
        if last and is_heard:
            last.is_asked = True
        if clears:
            self.last = None
        return self.sticky or (last.code if last else 0)

    def host_has_waited(self) -> None:
        self.sticky = self.coming

    def reset(self) -> None:
        self.last = self.coming = self.sticky = None

"""Why a part of a watched program could not be checked, and what to do. Each gap makes the report incomplete."""

from __future__ import annotations

from typing import Literal, NamedTuple

from lab import limits
from lab.errors import LabError
from lab.report import either, say
from lab.sandbox import MachineBusy, WorkerStopped
from lab.simulator import SourceError


class Gap(NamedTuple):
    kind: Literal["unsupported", "step-limit"]
    reason: str
    remedy: str


_SMALLER = say("Watch the program on a smaller input, or with fewer launches.")
_ANOTHER_WAY = say("Write that part in another way to check it.")
_PLAINER = say("To check a kernel, build it from source, and give it only buffers, <local memory> and values.")

CUT_SHORT = Gap("step-limit", say("it was still running at the simulator's limit of steps"), _SMALLER)
INTERRUPTED = Gap(
    "step-limit",
    either("the program was ended during the replay", cuda="the program was interrupted"),
    say("Let it run to its end."),
)
USER_EVENT = Gap(
    "unsupported",
    say("it may be waiting for a user event that the program has yet to set"),
    say("To check it, set the event before the command is enqueued."),
)


def out_of_time() -> Gap:
    reason = say("the kernel has used up its {seconds:g} seconds of simulation", seconds=limits.REPLAY_SECONDS)
    return Gap("step-limit", reason, _SMALLER)


def functor_of(library: str) -> Gap:
    reason = say(
        "the lab computes {library} on the host, where a functor cannot use a device's pointer", library=library
    )
    return Gap("unsupported", reason, say("Give the functor its values as arguments, or write a kernel."))


def of_error(error: Exception) -> Gap:
    if isinstance(error, MachineBusy):
        return Gap("step-limit", say("the machine was too busy"), say("Try again."))
    if isinstance(error, WorkerStopped):
        reason = say(
            "the simulator ran out of memory, or of the kernel's {seconds:g} seconds", seconds=limits.REPLAY_SECONDS
        )
        return Gap("step-limit", reason, _SMALLER)
    if not isinstance(error, LabError):
        reason = say("the watch failed with {error}", error=repr(error))
        return Gap("unsupported", reason, say("That is a fault of the lab, not of your program."))
    said = str(error).rstrip(".")
    if isinstance(error, SourceError) and error.kind == "step-limit":
        return Gap("step-limit", said, _SMALLER)
    if isinstance(error, SourceError):
        return Gap("unsupported", say("the simulator cannot take its code ({said})", said=said), _ANOTHER_WAY)
    return Gap("unsupported", said[0].lower() + said[1:], _PLAINER)

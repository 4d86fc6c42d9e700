"""The plan of a function whose arguments are stated, as an exercise states them. Nothing is guessed or left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lab.hosts.followed.building import host_code
from lab.hosts.followed.contents import contents_of
from lab.hosts.followed.course import Follower
from lab.hosts.followed.machine import Needs
from lab.hosts.followed.parts import names_for
from lab.hosts.followed.steps import Array, Look, Steps
from lab.plan import Buffer, Plan, Source
from lab.program.errors import Site, SourceError


def plan_of(source: Source, function: str, args: Sequence[Buffer | int]) -> Plan:
    """Each buffer is memory of the device. A fault of the host is raised."""
    code = host_code(source, function) if source.language == "cuda" else None
    functions = code.calls.module.functions if code else {}
    symbol = next((own for own in functions if code and code.name_of(own) == function), None)
    if code is None or symbol is None:
        raise SourceError("compile-error", f"this needs a host function called {function}, in CUDA, as in the starter.")
    if [own.type.kind == "pointer" for own in functions[symbol].parameters] != [isinstance(a, Buffer) for a in args]:
        raise SourceError("compile-error", f"{function} must keep the parameters of the starter.", code.site_of(symbol))
    follower = Follower(code, source, {})
    buffers = {
        follower.callers(arg.name, arg.size * arg.dtype.itemsize): arg for arg in args if isinstance(arg, Buffer)
    }
    addresses = iter(address for address, _ in buffers)
    try:
        course = follower.follow(symbol, [next(addresses) if isinstance(arg, Buffer) else arg for arg in args])
    except Needs as needs:
        message = f"`{min(needs.variables)}` decides a launch, but has no value there."
        raise SourceError("uninitialised-read", message, follower.site) from None
    if course.stuck:
        is_refused = any(site == course.stuck[1] for _, site, _ in code.refusals)
        message = f"the lab could not follow {function}, as {course.stuck[0]}."
        raise SourceError("compile-error" if is_refused else "unsupported", message, course.stuck[1])
    for found in course.findings:
        raise SourceError(found.kind, found.message, Site(source.name, found.line or 1, found.line or 1))
    stated = {Array(own, given.name, given.dtype, is_used=given.is_input): given for (_, own), given in buffers.items()}
    return _plan(Steps(source, course.commands, course.folds, list(stated)), stated, code.site_of(symbol))


def _plan(steps: Steps, stated: Mapping[Array, Buffer], site: Site) -> Plan:
    if not steps.launches:
        raise SourceError("missed-input", "the host launches no kernel, so nothing writes the result.", site)
    for look in steps.all:
        if isinstance(look, Look) and look.too_early:
            raise SourceError(
                "race", f"the host reads {look.array.name} without waiting for the kernel.", look.too_early
            )
    arrays = list(dict.fromkeys([*stated, *(array for step in steps.launches for array in step.arrays)]))
    names, buffers = names_for(arrays), []
    for array in arrays:
        buffer = stated.get(array) or Buffer(
            names[array], array.dtype, (array.allocation.size or 0) // array.dtype.itemsize
        )
        if not buffer.is_input:
            data, is_guessed, is_garbage, *_ = contents_of(array, buffer.size)
            if array.is_data and is_guessed.any() and array not in stated:
                raise SourceError("unsupported", f"the lab cannot follow what the host copies to {array.name}.", site)
            if not (unwritten := is_guessed | is_garbage).all():
                buffer = replace(buffer, data=data, unwritten=unwritten if unwritten.any() else None)
        buffers.append(buffer)
    return Plan(tuple(buffers), tuple(step.on(names) for step in steps.launches))

"""What each parameter of a kernel is for: which pointers are inputs and outputs, and what the numbers count."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from lab.analysis.findings import listing
from lab.errors import LabError
from lab.hosts.task.probe import Probe, named, pointers
from lab.hosts.task.reading import Number
from lab.hosts.task.uses import is_used
from lab.plan import Source
from lab.program import instructions as ir
from lab.report import option, say
from lab.runs.kernel import uses_warps

PROBED_GROUPS = 3
_BY_NAME: dict[str, Number | int] = {
    r"(block|group|local|wg|work_?group)_?(size|dim)|(num|n)_?threads|threads_?per_?block": Number.GROUP_SIZE,
    r"(num|n)_?(work_?)?(groups|blocks)|grid_?(size|dim)": Number.GROUPS,
    r".*offset|start|begin|first": 0,
    r".*_inc|inc_?[a-z]": 1,
}
_LIKE_A_COUNT = r"n|.*(len|length|size|count|elements|elems)|(n|num)_?\w+"
_LIKE_AN_IDENTITY = r"(identity|neutral|zero)(_?(elem|element|value))?"
_DESCRIBE = "or describe the launch"


def trial_values(roles: Mapping[str, Any], group_size: int, count: int) -> dict[str, Any]:
    meant = {Number.GROUP_SIZE: group_size, Number.GROUPS: PROBED_GROUPS, Number.PER_GROUP: group_size}
    meant |= {Number.COUNT: count, Number.VECTORS: count, Number.PER_ITEM: 1, Number.IDENTITY: 0}
    return {name: meant[role] if isinstance(role, Number) else role for name, role in roles.items()}


def read_numbers(
    source: Source, kernel: ir.Kernel, given: Mapping[str, Any], group_size: int, passed: Mapping[str, int]
) -> tuple[dict[str, Any], Probe]:
    """A role or a value for each, and a trial run in which the kernel reads its inputs.

    A number's role shows in how many inputs the kernel reads when it is set to a value that nothing else has.
    `passed` has the values that a launch in the kernel's file gives.
    """
    slots = {name: slot for name, slot in named(kernel).items() if slot.type.kind != "pointer"}
    if strangers := [name for name in given if name not in slots]:
        raise LabError(f"{kernel.name} has no number called {strangers[0]}. It takes {listing(list(slots)) or 'none'}.")
    whole = [name for name, slot in slots.items() if slot.type.kind == "scalar" and slot.type.dtype.kind in "iu"]
    roles: dict[str, Any] = {name: role for name in whole if (role := _by_name(name)) is not None}
    roles |= {name: Number.IDENTITY for name in slots if re.fullmatch(_LIKE_AN_IDENTITY, name, re.I)}
    unused = {name: _zero(slot) for name, slot in slots.items() if not is_used(kernel, slot)}
    roles = {name: zero for name, zero in unused.items() if [name] != whole} | roles | dict(given)
    _require_known(kernel, [name for name in slots if name not in whole and name not in roles])
    unknown, telltale = [name for name in whole if name not in roles], min(group_size // 2 + 4, 100)

    def probe(name: str | None) -> Probe:
        values = trial_values(roles, group_size, telltale) | dict.fromkeys(unknown, 1)
        return Probe.of(source, kernel, values | ({name: telltale} if name else {}), group_size, PROBED_GROUPS)

    probes = {name: probe(name) for name in unknown}
    found = {name: role for name in unknown if (role := _by_effect(kernel, probes[name], telltale))}
    counts = [name for name, role in found.items() if role in (Number.COUNT, Number.VECTORS)]
    for name in [name for name in unknown if name not in found and _is_a_width(kernel, name, passed.get(name))]:
        roles[name] = passed[name]
        unknown.remove(name)
    rest = [name for name in unknown if name not in found]
    if not counts and (alike := rest if len(rest) == 1 else [n for n in rest if re.fullmatch(_LIKE_A_COUNT, n, re.I)]):
        counts = alike  # A kernel that ignores its count, or misuses it, has one all the same.
        found |= dict.fromkeys(alike, Number.COUNT)
    if len(counts) > 1:
        raise LabError(
            say(
                "The number of inputs of {kernel} could be {counts}. Give the value of each other one, such as "
                "{argument}, {describe}.",
                kernel=kernel.name,
                counts=listing(counts, last="or"),
                argument=option("arg", f"{counts[1]}=1"),
                describe=_DESCRIBE,
            )
        )
    if counts and (rest := [name for name in unknown if name not in found]):
        for name in rest:  # While the count was 1, they could show nothing.
            values = trial_values(roles | found, group_size, 64 * group_size) | dict.fromkeys(rest, 1) | {name: 5}
            if role := _by_effect(kernel, Probe.of(source, kernel, values, group_size, PROBED_GROUPS), 5):
                found |= {name: role} if role is Number.PER_ITEM else {}
    _require_known(kernel, [name for name in unknown if name not in found])
    roles |= found
    trial = probes[(counts or unknown)[0]] if unknown else probe(None)
    if counts and not read_inputs(kernel, trial):  # The first group may have nothing to do.
        values = trial_values(roles, group_size, PROBED_GROUPS * group_size)
        trial = Probe.of(source, kernel, values, group_size, PROBED_GROUPS)
    return {name: roles[name] for name in slots}, trial


def _is_a_width(kernel: ir.Kernel, name: str, passed: int | None) -> bool:
    """Of shuffles. It is asked of a number that does not decide how many inputs are read."""
    return passed in (2, 4, 8, 16, 32) and uses_warps(kernel) and not re.fullmatch(_LIKE_A_COUNT, name, re.I)


def doubtful_counts(numbers: Mapping[str, Any]) -> list[str]:
    """Those that were taken for the count, and are not named like one."""
    counts = [name for name, role in numbers.items() if role is Number.COUNT]
    return [name for name in counts if not re.fullmatch(_LIKE_A_COUNT, name, re.I)]


def _zero(slot: ir.Slot) -> Any:
    return [0] * count if (count := len(slot.type.leaves)) > 1 else 0


def _by_name(name: str) -> Number | int | None:
    return next((role for pattern, role in _BY_NAME.items() if re.fullmatch(pattern, name, re.I)), None)


def _by_effect(kernel: ir.Kernel, probe: Probe, value: int) -> Number | None:
    name, slot = max(pointers(kernel).items(), key=lambda pair: len(probe.consumed(pair[0])))
    read, target = probe.consumed(name), slot.type.element
    if target.kind == "vector" and {*(read // target.count).tolist()} == {*range(value)}:
        return Number.VECTORS  # Even if it reads only some components of each.
    effects = {value * PROBED_GROUPS * probe.group_size: Number.PER_ITEM, value * PROBED_GROUPS: Number.PER_GROUP}
    effects |= dict.fromkeys((value - 1, value, value + 1), Number.COUNT)
    return effects.get(len(read)) if read.max(initial=0) <= len(read) else None


def _require_known(kernel: ir.Kernel, unknown: list[str]) -> None:
    if unknown:
        example = str(_zero(named(kernel)[unknown[0]]) or 1).replace(" ", "")
        raise LabError(
            say(
                "What {kernel} reads does not show the meaning of {unknown}. Give {what} a value, such as "
                "{argument}, {describe}.",
                kernel=kernel.name,
                unknown=listing(unknown),
                what="each" if unknown[1:] else "it",
                argument=option("arg", f"{unknown[0]}={example}"),
                describe=_DESCRIBE,
            )
        )


def require_pointer(kernel: ir.Kernel, name: str | None) -> None:
    if name is not None and name not in pointers(kernel):
        raise LabError(f"{kernel.name} has no buffer called {name}. It takes {listing(list(pointers(kernel)))}.")


def read_inputs(kernel: ir.Kernel, probe: Probe) -> list[str]:
    """The buffers whose data the kernel uses. One that it also writes counts only if most of the data is there."""
    consumed = {name: len(probe.consumed(name)) for name in pointers(kernel)}
    read_only = [name for name, cells in consumed.items() if cells and not len(probe.written(name))]
    most = max(consumed, key=lambda name: consumed[name])
    outweighs = consumed[most] > max([PROBED_GROUPS, *(2 * consumed[name] for name in read_only)])
    return ([most] if outweighs else []) + [name for name in read_only if not outweighs or name != most]


def the_input(kernel: ir.Kernel, probe: Probe) -> str:
    """Of a kernel that reads nothing, it is the first buffer that is not written."""
    inputs = read_inputs(kernel, probe)
    if len(inputs) == len(pointers(kernel)) == 2:  # One of the two must be the output.
        return max(inputs, key=lambda name: len(probe.consumed(name)))
    if len(inputs) > 1:
        raise LabError(
            say(
                "{kernel} reads {inputs}, and a task has one input. If the others may hold zeros, choose it with "
                "{input}. Otherwise describe the launch, where a map can combine several inputs.",
                kernel=kernel.name,
                inputs=listing(inputs),
                input=option("input", inputs[0]),
            )
        )
    return inputs[0] if inputs else min(pointers(kernel), key=lambda name: len(probe.written(name)) > 0)


def _is_twin(probe: Probe, name: str, source: str) -> bool:
    """Whether the kernel works on it in place, just as it does on the input."""
    is_alike = len(probe.read(name)) == len(probe.read(source)) and len(probe.written(name)) == len(
        probe.written(source)
    )
    return is_alike and len(probe.written(source)) > 0 and not probe.receives_input(name)


def the_output(kernel: ir.Kernel, probe: Probe, task: str, source: str) -> str:
    """It is the input if there is no other buffer, or if a scan leaves its results there."""
    others = [name for name in pointers(kernel) if name != source and not _is_twin(probe, name, source)]
    written = {name: len(probe.written(name)) for name in others}
    variables = [array.name for array in kernel.arrays if array.space == "global" and probe.receives_input(array.name)]
    if variables and not others and not len(probe.written(source)):
        raise LabError(
            f"{kernel.name} leaves its result in the variable {variables[0]}, and a task's output is a parameter. "
            f"Describe the launch, with an output buffer that is called {variables[0]}."
        )
    if not others or (task.endswith("scan") and 0 < 2 * max(written.values()) < len(probe.written(source))):
        return source
    fitting = [name for name in others if probe.receives_input(name)] or [n for n in others if written[n]] or others
    best = (min if task == "total" else max)(written[name] for name in fitting)
    if len(fitting := [name for name in fitting if written[name] == best]) > 1:
        raise LabError(
            say(
                "The result of {kernel} could be in {fitting}. Say which, such as with {output}, {describe}.",
                kernel=kernel.name,
                fitting=listing(fitting, last="or"),
                output=option("output", fitting[0]),
                describe=_DESCRIBE,
            )
        )
    return fitting[0]

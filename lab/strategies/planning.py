"""From a problem to a plan, and from the plan's outputs to the user's value."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from lab.devices import SIMULATOR, Device, DeviceError, execute, list_devices, narrowed_for
from lab.errors import LabError
from lab.plan import Array, Plan
from lab.problem import Problem, make_problem
from lab.problem.inputs import is_whole
from lab.problem.layout import all_but_variables
from lab.report import either
from lab.strategies.catalogue import choose_strategy, get_strategy, list_strategies
from lab.strategies.duration import require_short_launches
from lab.strategies.fields import as_taken_by, with_fields
from lab.strategies.laws import require_laws
from lab.strategies.placement import device_for, on_able_device
from lab.strategies.reuse import planned_once
from lab.strategies.strategy import Job, Strategy


class Execution(NamedTuple):
    """A plan that has run, and where."""

    device: Device
    plan: Plan
    outputs: dict[str, Array]


def problem_for(strategy: str | Strategy, x: Any, op: Any = "sum", **keywords: Any) -> Problem:
    """`make_problem`, with the axes that a strategy is made for if the user names it and gives none."""
    problem = make_problem(x, op, **keywords)
    is_open = keywords.get("axis") is None and problem.family in ("reduce", "axis") and len(problem.shape) > 1
    if is_open and strategy != "auto" and get_strategy(strategy, problem.family).keeps_variables:
        keywords["axis"] = all_but_variables(len(problem.shape))
        return make_problem(problem.data, op, **keywords)
    return problem


def make_plan(
    problem: Problem,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **options: Any,
) -> Plan:
    """The buffers and launches that solve `problem`. `notes["strategy"]` names the strategy.

    A kernel may allow less than its device does. Then the plan is made again, within that kernel's limits.
    """
    device = device_for(problem, device)
    chosen = choose_strategy(strategy, problem, device, group_size, options)
    problem = as_taken_by(chosen, problem)
    _require_capacity(problem, device)
    while True:
        _require_able(chosen, problem, device)
        size = _group_size(chosen, problem, device, group_size)
        plan = chosen.build(Job(chosen, problem, device, size, _options(chosen, options), group_size is not None))
        plan = with_fields(plan, problem)
        if (narrowed := narrowed_for(plan, device)) == device:
            break
        device = narrowed
    require_short_launches(chosen, problem, plan, device)
    require_laws(problem, device)
    return Plan(plan.buffers, plan.launches, {"strategy": chosen.name, **plan.notes})


def read_value(problem: Problem, plan: Plan, outputs: Mapping[str, Array]) -> Any:
    """The NumPy scalar, array or tuple that a plan's output buffers stand for."""
    return problem.with_kept_axes(get_strategy(plan.notes["strategy"]).read(problem, plan, outputs))


def depth_bound(problem: Problem, plan: Plan) -> int:
    """No input passes through more combinations than this. It needs no trace, so it serves at any size."""
    return get_strategy(plan.notes["strategy"]).chain(problem, plan)


def plan_and_run(
    problem: Problem,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **options: Any,
) -> Execution:
    """Runs on the device that is named. Where none is, another stands in if the default one cannot do the job."""

    def on(device: Device) -> Execution:
        make = partial(make_plan, problem, strategy, device, group_size, **options)
        is_default = isinstance(strategy, str) and group_size is None and not options
        plan = planned_once(problem, (strategy, device), make) if is_default else make()
        return Execution(device, plan, execute(plan, device))

    return on_able_device(problem, device, on)


def solve(
    problem: Problem,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **options: Any,
) -> Any:
    """Plans, runs and reads."""
    _, plan, outputs = plan_and_run(problem, strategy, device, group_size, **options)
    return read_value(problem, plan, outputs)


def _require_capacity(problem: Problem, device: Device) -> None:
    if problem.fold.uses_float64 and "float64" not in device.features:
        able = " or ".join(repr(other.name) for other in list_devices() if "float64" in other.features)
        raise DeviceError(f"{device.name} has no float64. Convert the data to float32, or use device={able}.")
    if problem.scan and problem.size > device.max_buffer_bytes:
        raise DeviceError(f"No buffer on {device.name} holds {problem.size:,} prefixes. Scan the input in pieces.")
    size = problem.size * problem.fold.input_dtype.itemsize
    if size > device.max_buffer_bytes and not isinstance(problem.data, range):
        raise DeviceError(
            f"The input takes {size:,} bytes, and the largest buffer on {device.name} is "
            f"{device.max_buffer_bytes:,}. Pass it in pieces, for example to a lab.Reducer."
        )


def _require_able(strategy: Strategy, problem: Problem, device: Device) -> None:
    if reason := strategy.refusal(problem, device):
        able = ", ".join(other.name for other in list_strategies() if not other.refusal(problem, device))
        remedy = ". No strategy takes this problem."
        if able:  # The page shows them in a table.
            remedy = either(f". For this {problem.fold.name}, use one of {able}.", page="")
        is_up_to_device = not strategy.refusal(problem, SIMULATOR)
        raise (DeviceError if is_up_to_device else LabError)(reason + remedy)


def _group_size(strategy: Strategy, problem: Problem, device: Device, wanted: object) -> int:
    sizes = strategy.group_sizes(problem, device)
    if wanted is None:
        return sizes[max(bisect_right(sizes, strategy.default_group) - 1, 0)]
    if is_whole(wanted) and (size := int(str(wanted))) in sizes:
        return size
    allowed = f"{sizes[0]} to {sizes[-1]}" if isinstance(sizes, range) and len(sizes) > 1 else str(list(sizes))[1:-1]
    error = DeviceError if is_whole(wanted) and size > sizes[-1] else LabError
    raise error(f"{strategy.name} cannot run in groups of {wanted!r} on {device.name}. Allowed: {allowed}.")


def _options(strategy: Strategy, given: Mapping[str, Any]) -> dict[str, Any]:
    """The strategy's options with their defaults. A value of None stands for the default."""
    known = {option.name: option for option in strategy.options}
    values = {name: option.default for name, option in known.items()}
    for name, value in given.items():
        if name not in known:
            raise LabError(f"{strategy.name} has no option {name!r}. It has: {', '.join(known) or 'none'}.")
        if value is None:
            continue
        choices = known[name].choices
        if choices is None and not (is_whole(value) and value >= 1):
            raise LabError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if choices is not None and value not in choices:
            raise LabError(f"{name} cannot be {value!r}. Use one of {', '.join(map(repr, choices))}.")
        values[name] = int(value) if choices is None else value
    return values

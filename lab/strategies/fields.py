"""Gives a kernel one pointer for each field of its input. kernels/include/operator.h has the macros that this sets."""

from __future__ import annotations

from dataclasses import replace

from lab.plan import Buffer, Launch, Plan
from lab.problem import Problem
from lab.problem.c_types import c_name
from lab.problem.fields import Fields
from lab.strategies.strategy import Strategy


def as_taken_by(strategy: Strategy, problem: Problem) -> Problem:
    """The problem with its fields joined in one array, unless they can stay apart.

    A layout arranges whole structs, and the laws of a user's operator are tried on them.
    """
    if not isinstance(problem.data, Fields):
        return problem
    stay_apart = strategy.takes_fields and problem.layout is None and not problem.fold.claims
    return problem if stay_apart else replace(problem, data=problem.array)


def with_fields(plan: Plan, problem: Problem) -> Plan:
    """If the input's fields are apart, they take the place of the buffer `in`."""
    if not isinstance(problem.data, Fields):
        return plan
    arrays = {f"in_{name}": array for name, array in problem.data.arrays.items()}
    reads = (f"{name}[{'i' if array.ndim else 0}]" for name, array in arrays.items())
    defines = (
        ("INPUT_ARRAYS", ", ".join(f"global const {c_name(array.dtype)} *{name}" for name, array in arrays.items())),
        ("in", ", ".join(arrays)),
        ("FOR_EACH_ARRAY(DO, i)", " ".join(f"DO({name}, i)" for name, array in arrays.items() if array.ndim)),
        ("INPUT_AT(i)", f"((input_t){{{', '.join(reads)}}})"),
    )

    def adapted(launch: Launch) -> Launch:
        if launch.args[0] != "in":
            return launch
        source = replace(launch.source, defines=(*launch.source.defines, *defines))
        return replace(launch, source=source, args=(*arrays, *launch.args[1:]))

    inputs = (Buffer(name, array.dtype, array.size, array.ravel(), is_input=True) for name, array in arrays.items())
    others = (buffer for buffer in plan.buffers if buffer.name != "in")
    return Plan((*inputs, *others), tuple(map(adapted, plan.launches)), plan.notes)

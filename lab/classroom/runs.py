"""Runs a learner's kernel at one of an exercise's sizes, and says whether it was right."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lab.analysis.checker import Report, check, described_plan
from lab.analysis.description import Description
from lab.analysis.findings import Finding, finding_at
from lab.analysis.trace import Trace
from lab.errors import LabError
from lab.plan import Array, Source
from lab.problem import PATTERNS, sample
from lab.simulator import execute
from lab.simulator.recording import Access

_DRAWS = 2
"""How many sets of data a run is compared with its reference on."""
_SHOWN_INPUTS = 16


@dataclass(frozen=True)
class Reference:
    """A plain, slow kernel that defines the right answer, for tasks that are no reduction or scan of one array."""

    text: str
    launch: Mapping[str, Any]
    tolerance: float


@dataclass(frozen=True)
class Launches:
    """Either a task for `lab.check`, or a launch description in which `"$name"` stands for a run's value."""

    task: Mapping[str, Any] = field(default_factory=dict)
    description: Mapping[str, Any] = field(default_factory=dict)
    reference: Reference | None = None

    def described(self, run: Mapping[str, Any], seed: int, launches: Any = None) -> Description:
        """With fresh data for each seed. `launches` replaces the description's own."""
        content = _filled({**self.description, **({"launches": launches} if launches else {})}, run)
        Description.from_dict(content | {"buffers": _map_inputs(content, lambda fields: 0)})  # Checks the shapes.
        random = np.random.default_rng(seed)
        return Description.from_dict(content | {"buffers": _map_inputs(content, lambda fields: _draw(fields, random))})

    def attempt(self, source: Source, run: Mapping[str, Any], seed: int, **settings: Any) -> Report:
        """`settings` are further keywords of `lab.check`."""
        if self.task:
            return check(source, **{**self.task, **run}, seed=seed, **settings)
        if self.reference is None:
            return check(source, launch=self.described(run, seed), seed=seed, **settings)
        for draw in range(seed * _DRAWS, (seed + 1) * _DRAWS):
            report = check(source, launch=self.described(run, draw), seed=seed, **settings)
            if report.ok and report.trace:
                plan = described_plan(
                    Source("reference.cl", self.reference.text), self.described(run, draw, [self.reference.launch])
                )
                report.findings = _differences(report.trace, execute(plan), self.reference.tolerance)
                report.trace.findings = report.findings
            if not report.ok:
                break
        return report


def run_title(run: Mapping[str, Any]) -> str:
    """Names that start with an underscore only serve the description."""
    return ", ".join(f"{name.replace('_', ' ')} = {value}" for name, value in run.items() if name[0] != "_")


def _filled(template: Any, run: Mapping[str, Any]) -> Any:
    match template:
        case Mapping():
            return {key: _filled(value, run) for key, value in template.items()}
        case list():
            return [_filled(value, run) for value in template]
        case str() if template.startswith("$"):
            if template[1:] not in run:
                raise LabError(f"{template} has no value in the run with {run_title(run)}. Give it one in `runs`.")
            return run[template[1:]]
    return template


def _map_inputs(content: Mapping[str, Any], draw: Any) -> dict[str, Any]:
    """The buffers, with `draw(fields)` as the data of those that ask for random data."""

    def is_random(fields: Any) -> bool:
        data = fields.get("data") if isinstance(fields, Mapping) else None
        return isinstance(data, Mapping) or (isinstance(data, str) and data in PATTERNS)

    buffers = content["buffers"].items()
    return {name: {**fields, "data": draw(fields)} if is_random(fields) else fields for name, fields in buffers}


def _draw(fields: Mapping[str, Any], random: np.random.Generator) -> Array:
    data, shape = fields["data"], tuple(np.atleast_1d(fields["shape"]).tolist())
    if isinstance(data, str):
        return sample(data, shape, fields["dtype"], int(random.integers(2**31)))
    if not (isinstance(data.get("from"), list) and data["from"]):
        raise LabError("Random data is the name of a pattern, or values to draw, like { from = [0, 0, 1] }.")
    return random.choice(data["from"], shape)


def _differences(trace: Trace, expected: Mapping[str, Array], tolerance: float) -> list[Finding]:
    """The first output that is not the reference's, at the line that last wrote it."""
    run = trace.recording
    for region, buffer in enumerate(run.plan.buffers):
        if not buffer.is_output:
            continue
        cells = buffer.cells().ravel()
        got, wanted = run.memory[buffer.name], expected[buffer.name]
        agree = np.isclose(got, wanted, rtol=0, atol=tolerance, equal_nan=True) if tolerance else got == wanted
        if wrong := cells[~agree[cells]].tolist():
            cell, rows = wrong[0], run.accesses
            message = f"{buffer.name}[{cell}] is {got[cell]!s}, but should be {wanted[cell]!s}"
            message += f" ({len(wrong):,} of {len(cells):,} cells are wrong)." if len(wrong) > 1 else "."
            message += _short_inputs(trace)
            here = (rows["region"] == region) & (rows["offset"] == cell * buffer.dtype.itemsize)
            if len(writes := rows[here & np.isin(rows["kind"], (Access.WRITE, Access.ATOMIC))]):
                return [finding_at(run, "wrong-value", writes[-1], message, output=(buffer.name, cell))]
            return [Finding("wrong-value", None, f"{message} Nothing writes that cell.", output=(buffer.name, cell))]
    return []


def _short_inputs(trace: Trace) -> str:
    """The inputs that are few enough to work through by hand."""
    inputs = {b.name: b.data[b.cells()] for b in trace.plan.buffers if b.is_input and b.data is not None}
    if not inputs or any(values.size > _SHOWN_INPUTS for values in inputs.values()):
        return ""
    return "".join(f" {name} started as [{', '.join(map(str, values.ravel()))}]." for name, values in inputs.items())

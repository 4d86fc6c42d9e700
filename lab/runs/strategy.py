"""The case of a strategy, or of a learner's edit of its kernel."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from lab.analysis.findings import Finding
from lab.analysis.outputs import wrong_value
from lab.devices import SIMULATOR, on_host
from lab.errors import LabError
from lab.plan import Language, Plan, Source
from lab.problem import Problem, has_reference
from lab.runs.case import Case, Expectation, Outputs
from lab.runs.reduction import Reduction
from lab.runs.reference_kernel import ReferenceKernel
from lab.runs.tolerance import Tolerance, of_unknown_operator
from lab.runs.values import Values, as_stored
from lab.runs.verdict import Comparison
from lab.simulator import Recording, execute
from lab.strategies import Strategy, depth_bound, get_strategy, make_plan, read_value
from lab.strategies.catalogue import able_beside
from lab.translation import file_in, plan_in_cuda


@dataclass(frozen=True, eq=False)
class _StrategyResult(Reduction):
    """A strategy reads its own outputs, and bounds the depth of its own kernel."""

    plan: Plan = field(kw_only=True)
    is_edited: bool = field(kw_only=True)

    _is_numpys = True

    @property
    def stated_depth(self) -> int | None:
        return None if self.is_edited else depth_bound(self.problem, self.plan)

    def value(self, outputs: Outputs) -> Any:
        return read_value(self.problem, self.plan, outputs)

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        if self.problem.fill is None:
            return super().explain(run, comparison)
        cell = comparison.wrong[0]
        values = self._shown(comparison.value, cell), self._shown(comparison.expected, cell)
        return wrong_value(run, "result", cell, "result[{}] is {}, but should be {}.".format(cell, *values))


def strategy_case(
    problem: Problem,
    plan: Plan,
    edit: str | None = None,
    tolerance: Tolerance | None = None,
    language: Language = "opencl",
) -> Case:
    """`edit` takes the place of the strategy's kernel file. Where NumPy has no answer, it must match the original."""
    expectation: Expectation | None = None
    if has_reference(problem):
        source = next((buffer for buffer in plan.buffers if buffer.is_input), plan.buffers[0])
        expectation = _StrategyResult(
            problem, source, plan.buffer("result"), tolerance=tolerance, plan=plan, is_edited=edit is not None
        )
    elif edit is not None:
        alike = of_unknown_operator(problem.size, problem.fold.value_dtype)
        expectation = ReferenceKernel(plan, execute(plan), alike, problem.fold if problem.fill is None else None)
    return Case(edited(plan, edit, language), expectation, problem)


def beside_another(case: Case, strategy: Strategy) -> Case:
    """NumPy cannot work out a map in C. The result must then be that of the plainest other strategy that can."""
    problem = case.problem
    assert problem
    other = next((own for own in able_beside(strategy, problem, SIMULATOR) if own is not strategy), None)
    if other is None:
        return case
    plan = on_host(make_plan(problem, other, SIMULATOR))
    expected = as_stored(case.plan.buffer("result"), execute(plan)["result"][plan.buffer("result").cells()])
    alike = of_unknown_operator(problem.size, problem.fold.value_dtype)
    return replace(case, expectation=Values(case.plan, expected, alike))


def edited(plan: Plan, text: str | None, language: Language = "opencl") -> Plan:
    """A strategy's plan in a language, with `text` as its kernel file. A text that shows its own language decides."""
    if text is None:
        return plan_in_cuda(plan) if language == "cuda" else plan
    if not isinstance(text, str):
        raise LabError(f"source must be the text of a kernel file, not {type(text).__name__}.")
    file = get_strategy(plan.notes["strategy"]).file
    language = Source(file_in(language, file), text).language
    plan = edited(plan, None, language)
    launches = tuple(
        replace(launch, source=replace(launch.source, text=text, trusted=False))
        if launch.source.name == file_in(language, file)
        else launch
        for launch in plan.launches
    )
    return replace(plan, launches=launches)

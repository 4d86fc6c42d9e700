"""Says what a kernel with no task appears to compute, from the inputs that its outputs hold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding, listing
from lab.analysis.outputs import name_inputs
from lab.plan import Array
from lab.report import join, say
from lab.runs.case import Case, Expectation, Outputs
from lab.runs.verdict import Comparison, Guess
from lab.simulator import Recording
from lab.simulator.recording import FIRST_INPUT

_OPERATORS = {
    "+": "sum", "*": "prod", "min": "min", "fmin": "min", "max": "max", "fmax": "max",
    "&": "bitand", "|": "bitor", "^": "bitxor",
}  # fmt: skip
_NOUNS = {"sum": "sum", "prod": "product", "min": "minimum", "max": "maximum"}
_MOST_PARTIALS = 64


@dataclass(frozen=True)
class Unstated(Expectation):
    """Nothing is expected, so nothing is right or wrong."""

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        guesses = [guess for name in outputs if run and run.is_whole and (guess := self._guess(run, name))]
        value = Case(run.plan).value(outputs) if run else None
        task = next((guess for guess in guesses if isinstance(guess, Guess)), None)
        return Comparison("not checked", join(" ", ["No task was given.", *map(str, guesses)]), value, guess=task)

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        raise AssertionError("A result that is not checked is never wrong.")

    def _guess(self, run: Recording, name: str) -> Guess | str:
        """A task if one fits, and else a sentence about one of its cells."""
        tags = run.final_tags[name]
        own = run.input_tags.get(name, range(0))
        cells = np.flatnonzero((tags >= FIRST_INPUT) & (tags != own.start + np.arange(len(tags))))
        if not len(cells):
            return ""
        cell = max((cells[0], cells[-1]), key=lambda cell: len(provenance.inputs_of(run, tags[cell])))
        held, rows = provenance.inputs_of(run, tags[cell]), provenance.cone(run, tags[cell])
        signs = sorted({run.names[k] for k in run.nodes["symbol"][rows[provenance.useful(run)[rows]]]})
        op = _OPERATORS.get(signs[0]) if len(signs) == 1 else None
        is_plain = op and len(run.input_tags) == 1 and (max(held.values(), default=0) == 1 or op in ("min", "max"))
        if is_plain and (task := self._task(run, tags, cells)):
            noun = _NOUNS.get(str(op), str(op))
            what = {
                "total": f"the {noun} of all inputs",
                "partials": say("the {noun} of each <group>'s inputs", noun=noun),
            }.get(task, f"the {task.replace('-', ' ')} of the inputs, as a running {noun}")
            return Guess(say("{name} appears to get {what}.", name=name, what=what), task, str(op))
        joined = f", combined with {listing(signs)}" if signs else ""
        return f"{name}[{cell}] is computed from {name_inputs(run, list(held)) or 'no input'}{joined}."

    def _task(self, run: Recording, tags: Array, cells: Array) -> str | None:
        (inputs,) = run.input_tags.values()

        def held(cell: int) -> set[int]:
            return set(provenance.inputs_of(run, tags[cell]))

        if len(cells) >= len(inputs) - 1 > 1 and len(tags) >= len(inputs):
            places = len(inputs) // 2, len(inputs) - 1
            for task, shift in (("inclusive-scan", 1), ("exclusive-scan", 0)):
                if all(held(place) == set(inputs[: place + shift]) for place in places):
                    return task
        if set(inputs) in (held(cells[0]), held(cells[-1])):
            return "total"
        covers_all = len(cells) <= _MOST_PARTIALS and set().union(*map(held, cells)) == set(inputs)
        return "partials" if covers_all and len(cells) < len(inputs) else None

"""What an output holds, in a form that is good for a plan of any size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lab.analysis.findings import Finding
from lab.analysis.losses import lost_or_repeated
from lab.floats import is_float
from lab.plan import Buffer, Plan
from lab.report import join, say
from lab.runs.case import AllOf, Bounds, Case, Expectation, Outputs
from lab.runs.kernel import NORMS
from lab.runs.verdict import Comparison
from lab.simulator import Recording

_NOUNS = {"prod": "product", "min": "minimum", "max": "maximum", "layer-norm": "layer norm", "rms-norm": "RMS norm"}
_losses: WeakKeyDictionary[Recording, Finding | None] = WeakKeyDictionary()


class Measure(NamedTuple):
    """A number of inputs. If a launch is given that number, it is taken from that argument at every size."""

    value: int
    kernel: str = ""
    position: int = 0

    @classmethod
    def of(cls, value: int, plan: Plan) -> Measure:
        for launch in plan.launches[:2]:
            for position, argument in reversed(list(enumerate(launch.args))):
                if isinstance(argument, np.integer) and argument == value:
                    return cls(value, launch.kernel, position)
        return cls(value)

    def at(self, arguments: Mapping[str, Sequence[Any]]) -> int | None:
        """`arguments` are those of the first launch of each kernel."""
        if not self.kernel:
            return self.value
        return int(arguments[self.kernel][self.position]) if self.kernel in arguments else None


@dataclass(frozen=True)
class Purpose:
    task: str
    """One of `ALL_TASKS`, or `block-totals`."""
    op: Any
    input: str
    output: str
    length: Measure | None = None
    """Of a row or a block."""
    count: Measure | None = None
    """The inputs that count, if they are not the whole buffer."""
    first: int | None = None
    """The cell of the first result, or -1 for the cell of the last input. None if the results fill the output."""
    step: int = 0
    """Partial results lie so far apart, each among its own inputs."""
    more: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of its `expect`."""
    others: tuple[str, ...] = ()
    """The inputs that those fields name."""

    @property
    def is_by_rows(self) -> bool:
        return self.task in ("rows", "columns", *NORMS)

    def expect(self, n: int, length: int, cells: int) -> dict[str, Any] | None:
        """As a launch description states it, for an output of so many cells. None if the results do not fit there."""
        fields: dict[str, Any] = {"task": self.task.removeprefix("block-"), "input": self.input, "output": self.output}
        results, first, step = n, self.first or 0, self.step or 1
        if self.task not in NORMS:
            fields["op"] = self.op
        if self.is_by_rows and (not length or n % length):
            return None
        if self.task in ("rows", "columns"):
            fields |= {"task": "total", "axis": int(self.task == "rows")}
            results = n // length if self.task == "rows" else length
        elif self.task.startswith("block-"):
            fields["factors"] = length
            if self.task == "block-totals":
                fields["task"], results = "total", -(-n // length)
        elif self.task == "total":
            results, first = 1, n - 1 if first < 0 else first
        elif self.task == "partials":
            results = cells if self.first is None else -(-n // step) if self.step else 1
        if first + (results - 1) * step >= cells and results:
            return None
        return fields | ({"at": [first, results, step]} if results != cells else {}) | dict(self.more)

    def sentence(self) -> str:
        term = self.more.get("map")
        name = self.task if self.task in NORMS else self.more.get("op", self.op)
        noun = _NOUNS.get(str(name), name)
        kind = "inclusive" if "inclusive" in self.task else "exclusive"
        templates = {
            "total": "{output} holds the {noun} of {terms}",
            "partials": "{output} holds partial results, which together give the {noun} of {terms}",
            "block-totals": "{output} holds the {noun} of each such part",
            "columns": "{output} holds the {noun} of each column of {terms}",
        }
        template = "{output} holds the {noun} of each row of {terms}"
        if self.task.endswith("scan"):
            template = "{output} holds the {kind} scan ({noun}) of "
            part = "each row of " if self.length and self.length.kernel else "each {length:,} elements of "
            template += (part if self.length else "") + "{terms}"
        terms = self.input if term is None else f"abs({self.input})" if "?" in term else term
        length = self.length.value if self.length else 0
        template = templates.get(self.task, template)
        return say(template, output=self.output, noun=noun, terms=terms, kind=kind, length=length)


@dataclass(frozen=True, eq=False)
class Apparent(AllOf):
    """What the lab has read from the kernel. With no parts, a result is never right, though it can be wrong."""

    sentence: str = ""
    keeps_inputs: bool = False
    """Whether an input that is added and then lost, or counted twice, is a fault."""

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        if self.parts:
            comparison = super().compare(outputs, run)
            said = say("The lab expects that {holds}", holds=self.sentence) if comparison.wrong else self.sentence
            comparison = replace(comparison, reason=join(" ", [said, comparison.reason]))
        else:
            comparison = Comparison("not checked", self.sentence, Case(run.plan).value(outputs) if run else None)
        if comparison.wrong or not self._loss(run):
            return comparison
        return replace(comparison, result="wrong", reason="A sum lacks inputs, or repeats them.", wrong=[0])

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        is_wrong = any(part.compare(run.outputs, run).wrong for part in self.parts)
        return (None if is_wrong else self._loss(run)) or super().explain(run, comparison)

    def _loss(self, run: Recording | None) -> Finding | None:
        if run is None or not self.keeps_inputs:
            return None
        if run not in _losses:
            _losses[run] = lost_or_repeated(run)
        return _losses[run]

    def on(self, inputs: Mapping[str, Buffer]) -> Expectation | None:
        parts = [own for part in self.parts if (own := part.on(inputs))]
        return replace(self, parts=parts) if len(parts) == len(self.parts) else None


@dataclass(frozen=True)
class Purposes:
    """Of all the outputs of a plan."""

    known: tuple[Purpose, ...] = ()
    remarks: tuple[str, ...] = ()
    """On the other outputs."""
    keeps_inputs: bool = False

    def range_of(self, buffer: str, dtype: np.dtype[Any]) -> Bounds | None:
        """For an input that the lab may vary. Nobody has promised that the kernel takes a type's extremes."""
        ops = [purpose.op for purpose in self.known if buffer in (purpose.input, *purpose.others)]
        if "prod" in ops:
            return (0.9, 1.1) if is_float(dtype) else (1, 3)
        return (0 if dtype.kind == "u" else -9, 9) if ops else None

    def apparent(self, expectation: Expectation | None) -> Apparent:
        """With its sentence, and with the search for lost inputs."""
        parts = expectation.parts if isinstance(expectation, AllOf) else [expectation] if expectation else []
        said = [*(purpose.sentence() for purpose in self.known), *self.remarks]
        sentence = join("; ", said) + "." if said else "The lab cannot tell what the kernel should compute."
        return Apparent(parts, sentence, self.keeps_inputs)

"""The `expect` of a launch description. Each kind of it has a method here."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.floats import is_float
from lab.hosts.description.buffers import numbers, path_beside
from lab.hosts.description.launches import Host
from lab.hosts.description.schema import EXPECTATIONS, REDUCTION, REFERENCE
from lab.hosts.description.section import Section
from lab.plan import Array, Buffer, Plan, Source, Storage
from lab.problem import Fold, Problem
from lab.problem.domain import as_domain
from lab.problem.reference import UFUNCS
from lab.runs.case import AllOf, Bounds, Expectation, Outputs
from lab.runs.kernel import NORMS, fold_of, in_single_precision
from lab.runs.normalised import Normalised
from lab.runs.reduction import Reduction
from lab.runs.reference_kernel import ReferenceKernel, blaming_the_reference, reference_outputs
from lab.runs.selection import SELECTIONS, Selection
from lab.runs.sources import load_source
from lab.runs.terms import Elementwise, Formula, Histogram, Terms, names_in
from lab.runs.tolerance import Tolerance
from lab.runs.values import Remembered, Rule, Values, as_stored, inputs_of

USUAL_EPSILON = 1e-5

Later = Callable[[Source], Expectation]
"""An expectation that takes a run of the simulator to work out, or needs the kernel's source."""


class Expect:
    """Reads one object of `expect`. It may narrow the host's output buffer to the cells that hold results."""

    def __init__(self, content: Any, host: Host, folder: Path | None) -> None:
        stated = [*content, str(content.get("task"))] if isinstance(content, Mapping) else []
        kinds = [kind for kind in EXPECTATIONS if kind in stated and (kind != "map" or content.get("task") == "map")]
        self.kind = kinds[0] if kinds else "reduction"
        form = EXPECTATIONS.get(self.kind, REDUCTION)
        self.section, self.host, self.folder = Section(content, "expect", form), host, folder
        self.inputs = {name: buffer for name, buffer in host.buffers.items() if buffer.is_input}
        self.bounds: dict[str, Bounds] = {}
        """The ranges that follow from it, for inputs that state none."""
        self.result = self._output()
        self.cells = self.result.cells()
        """Those that hold the results."""
        self.tolerance = self._tolerance()

    def _tolerance(self) -> Tolerance | None:
        given = self.section.get("tolerance", None)  # An exercise states a Tolerance of its own.
        return given if isinstance(given, Tolerance | None) else Tolerance(relative=given)

    def read(self) -> Expectation | Later:
        kinds: dict[str, Callable[[], Expectation | Later]] = {
            "values": self._values,
            "function": self._function,
            "reference": self._reference,
            "histogram": self._histogram,
            "map": self._map,
            "reduction": self._in_blocks,
            **dict.fromkeys(NORMS, self._normalised),
        }
        return kinds[self.kind]()

    def _named(self, key: str, names: list[str]) -> str:
        if not names:
            raise self.section.error(f"needs a buffer whose role is {key} or in-place")
        name: str = self.section.choice(key, names, names[0] if len(names) == 1 else ...)
        return name

    def _output(self) -> Buffer:
        host = self.host
        buffer = host.buffer(self._named("output", [name for name in host.buffers if host.buffer(name).is_output]))
        if (at := self.section.integers("at", None)) is None:
            return buffer
        first, count, step = (*at, 1, 1)[:3]
        if len(at) > 3 or not count or not step or first + (count - 1) * step >= buffer.size:
            raise self.section.error(f"needs `at` to be a cell of {buffer.name!r}, or [first, count, step] within it")
        narrowed = replace(buffer, storage=Storage((count,), (step,), first))
        if not buffer.is_input:
            host.buffers[buffer.name] = narrowed
        return narrowed

    def _by_rule(self, rule: Rule) -> _ByRule:
        return _ByRule(self.result, self.inputs, rule, self.tolerance)

    def _values(self) -> Expectation:
        expected = self._stored("values", self.section.get("values"))
        return Values(self._by_rule(lambda _: None).plan, expected, self.tolerance)

    def _stored(self, key: str, given: Any) -> Outputs:
        shape = self.result.cells().shape
        values = numbers(self.section, key, given, shape, self.result.dtype, self.folder)
        return as_stored(self.result, np.broadcast_to(values, shape))

    def _function(self) -> Expectation:
        """It is called in the caller's own process, so only Python can give one."""
        if not callable(function := self.section.get("function")):
            raise self.section.error("takes a function only from Python. In a file, give values or a reference")

        def rule(plan: Plan) -> Outputs:
            return self._stored("what the function returns", function(*inputs_of(plan).values()))

        return self._by_rule(Remembered(rule)).expectation()

    def _reference(self) -> Later:
        reference = Section(self.section.get("reference"), "the reference", REFERENCE)
        file, host = reference.get("file", None), Host(dict(self.host.buffers), self.host.names)
        host.run(reference)
        source = load_source(path_beside(reference, file, self.folder)) if isinstance(file, str) else file
        return _ByKernel(host, source, self.result, self.tolerance)

    def _formula(self, key: str, default: str, dtype: np.dtype[Any]) -> Formula:
        """`x` is the input, if there is only one or `input` names it. Each input has its own name too."""
        text, known = self.section.get(key, default), dict(self.inputs)
        if len(known) == 1 or "input" in self.section.content:
            known.setdefault("x", known[self._named("input", list(known))])
        texts = " ".join(str(self.section.content.get(field, "")) for field in ("map", "bin"))
        shapes = [buffer.cells().shape for buffer in names_in(f"{texts} {text}", known).values()]
        shapes = [given] if (given := self.section.integers("shape", None)) else shapes
        try:
            shape = np.broadcast_shapes(*shapes) if shapes else known["x"].cells().shape
            for buffer in names_in(text, known).values():
                np.broadcast_to(buffer.cells(), shape)
        except (KeyError, ValueError):
            raise self.section.error(
                f"needs a shape for the terms of {text!r:.60}, or inputs whose shapes agree. Its inputs are "
                + (", ".join(f"{name} {buffer.cells().shape}" for name, buffer in known.items()) or "none")
            ) from None
        if math.prod(shape) > 2**24:
            raise self.section.error(f"has more than the limit of {2**24:,} terms")
        return Formula(text, names_in(text, known), shape, in_single_precision(dtype))

    def _map(self) -> Later:
        formula = self._formula("map", "x", self.result.dtype)
        self._require_cells(math.prod(formula.shape))
        return self._by_rule(Elementwise(formula, self.result))

    def _histogram(self) -> Later:
        op = self.section.get("op", "sum")
        bins, terms = self._formula("bin", "x", np.dtype(np.int64)), self._formula("map", "1", self.result.dtype)
        if "bin" not in self.section.content:
            self.bounds = {buffer.name: (0, self.result.elements - 1) for buffer in bins.inputs.values()}
        start = fold_of(op, terms.dtype, terms.dtype).identity
        assert start is not None
        return self._by_rule(Histogram(bins, replace(terms, shape=bins.shape), op, start, self.result))

    def _normalised(self) -> Expectation:
        section = self.section
        weight, bias = (self.inputs.get(section.choice(key, self.inputs, None)) for key in ("weight", "bias"))
        rest = [name for name, buffer in self.inputs.items() if buffer not in (weight, bias)]
        source = self.inputs[self._named("input", rest)]
        self._require_cells(source.elements)
        if not (is_float(source.dtype) and is_float(self.result.dtype)):
            raise section.error(f"needs an input and an output of floats for the task {self.kind}")
        width = source.cells().shape[-1]
        for buffer in filter(None, (weight, bias)):
            if buffer.cells().shape != (width,):
                raise section.error(f"needs {buffer.name!r} to have the shape [{width}], one value for each column")
        epsilon = section.get("epsilon", 0 if self.kind == "softmax" else USUAL_EPSILON)
        return Normalised(self.kind, source, self.result, weight, bias, epsilon, self.tolerance)

    def _in_blocks(self) -> Expectation:
        """Along one axis, the last block may be short. It is then a reduction of its own."""
        section, factors = self.section, self.section.integers("factors", ())
        if len(factors) != 1 or "map" in section.content or section.content.get("op") == "minmax":
            return self._reduction()
        source, block = self.inputs[self._named("input", list(self.inputs))], factors[0]
        box = section.get("box", [[0, source.elements]])
        if np.shape(box) != (1, 2) or source.cells().ndim > 1 or not all(isinstance(end, int) for end in box[0]):
            return self._reduction()
        (start, stop), is_scan = box[0], str(section.content.get("task")).endswith("scan")
        if start >= stop or not (rest := (stop - start) % block):
            return self._reduction()
        self._require_cells(stop - start if is_scan else (stop - start) // block + 1)
        cells, split = self.cells.ravel(), -rest if is_scan else -1
        parts = [self._part(stop - rest, stop, rest, cells[split:])]
        if stop - start > rest:
            parts.insert(0, self._part(start, stop - rest, block, cells[:split]))
        return AllOf(parts) if parts[1:] else parts[0]

    def _part(self, start: int, stop: int, block: int, cells: Array) -> Expectation:
        """The same for the inputs from `start` to `stop` alone, whose results lie in these cells."""
        part = copy.copy(self)
        part.section = copy.copy(self.section)
        part.section.content = {**self.section.content, "box": [[start, stop]], "factors": block}
        part.cells = cells
        return part._reduction()

    def _reduction(self) -> Expectation:
        section, result = self.section, self.result
        task, op = section.get("task", "total"), section.get("op", "sum")
        if (is_mean := op == "mean") and task != "total":
            raise section.error(f"cannot have a mean with the task {task}")
        if not is_mean and "map" not in section.content:
            source = self.inputs[self._named("input", list(self.inputs))]
            assert source.data is not None
            data = source.data[source.cells()] if source.storage else source.data
            return self._shaped(task, source, data, fold_of(op, source.dtype, result.dtype))
        finds_position = op in ("argmin", "argmax")
        formula = self._formula("map", "x", np.dtype(np.float64) if finds_position else result.dtype)
        terms = Buffer("terms", formula.dtype, math.prod(formula.shape))
        fold = fold_of("sum" if is_mean else op, formula.dtype, formula.dtype)
        return Terms(formula, self._shaped(task, terms, np.zeros(formula.shape, formula.dtype), fold), is_mean)

    def _shaped(self, task: str, source: Buffer, data: Array, fold: Fold) -> Reduction:
        """The reduction, with the cells in which each of its results lies."""
        section, cells, op = self.section, self.cells, fold.part.name
        op = "" if self.result.dtype.names and op in SELECTIONS else op  # A struct holds such a result in one cell.
        problem = replace(_problem(section, data, fold), scan=task.endswith("scan"), exclusive=task == "exclusive-scan")
        if op in SELECTIONS and task != "total":
            raise section.error(f"takes {op} only with the task total. Give values or a reference instead")
        if (start := section.get("start", None)) is not None:
            if task == "partials" or op not in UFUNCS:
                raise section.error("takes a start only for a total or a scan with one of the plain operators")
            problem = replace(problem, initial=numbers(section, "start", start, (), fold.part.operand_dtype).item())
        results = math.prod(problem.result_shape)
        if problem.scan:
            self._require_cells(results * problem.inputs_per_result)
            of_cells = replace(problem, data=cells.reshape(problem.domain_shape), domain=None)
            cells = of_cells.rows(of_cells.data).reshape(-1, 1)
        elif task == "partials":
            cells = np.moveaxis(cells, self._partials_axis(results), -1) if results > 1 else cells
        elif op != "minmax" or results > 1:
            self._require_cells(results * (1 + (op == "minmax")))
        places = cells if problem.scan else cells.reshape(results, -1)
        if op in SELECTIONS:
            return Selection(problem, source, self.result, places=places, ties=section.get("ties", "first"))
        return Reduction(problem, source, self.result, task == "partials", self.tolerance, places=places)

    def _partials_axis(self, results: int) -> int:
        shape, name = self.result.cells().shape, self.result.name
        fitting = [axis for axis, length in enumerate(shape) if length * results == self.result.elements]
        if given := self.section.integers("partials_axis", None, least=-len(shape)):
            fitting = [axis for axis in fitting if given[0] in (axis, axis - len(shape))]
        if len(fitting) != 1:
            raise self.section.error(
                f"gives {results} results, so {name!r} needs their shape and one more axis for the partials. "
                f"Its shape is {shape}. Where two axes could be that one, say which with partials_axis"
            )
        return fitting[0]

    def _require_cells(self, count: int) -> None:
        name, cells = self.result.name, self.cells.size
        if count != cells:
            remedy = '. If only its first cells hold results, add "at": ' + ("0" if count == 1 else f"[0, {count}]")
            complaint = f"gives {count} results, but the shape of {name!r} has {cells}"
            raise self.section.error(complaint + remedy * (count < cells))


@dataclass(frozen=True)
class _ByRule:
    result: Buffer
    inputs: Mapping[str, Buffer]
    rule: Rule
    tolerance: Tolerance | None

    @property
    def plan(self) -> Plan:
        inputs = (replace(buffer, is_output=False) for buffer in self.inputs.values())
        return Plan((*inputs, replace(self.result, is_input=False)), ())

    def expectation(self) -> Values:
        return Values(self.plan, self.rule(self.plan) or {}, self.tolerance, rule=self.rule)

    def __call__(self, source: Source) -> Expectation:
        return self.expectation()


@dataclass(frozen=True)
class _ByKernel:
    """A reference kernel, which is in the file that is checked unless it has one of its own."""

    host: Host
    source: Source | None
    result: Buffer
    tolerance: Tolerance | None

    def __call__(self, source: Source) -> Expectation:
        with blaming_the_reference():
            launches = tuple(launch.of(self.source or source) for launch in self.host.launches)
        plan = Plan(tuple(self.host.buffers.values()), launches)
        return ReferenceKernel(plan, reference_outputs(plan), self.tolerance, rule=reference_outputs, only=self.result)


def _problem(section: Section, data: Array, fold: Fold) -> Problem:
    problem, shape = Problem(data, fold), data.shape
    if (box := section.get("box", None)) is not None:
        try:
            fits = all(0 <= start < stop <= extent for (start, stop), extent in zip(box, shape, strict=True))
            problem = replace(problem, domain=as_domain(tuple(slice(start, stop) for start, stop in box), shape))
        except (TypeError, ValueError, LabError):
            fits = False
        if not fits:
            raise section.error(f"needs a box of one [start, stop] for each axis, within the shape {shape}")
    axes, factors = section.integers("axis", None, least=-len(shape)), section.integers("factors", None)
    if factors and (axes or len(factors) != len(shape) or any(np.remainder(problem.domain_shape, factors))):
        raise section.error(f"needs factors that divide the shape {problem.domain_shape}, and then no axis")
    if axes and (max(axes) >= len(shape) or len({axis % len(shape) for axis in axes}) < len(axes)):
        raise section.error(f"has axis = {list(axes)}, which does not fit the shape {shape}")
    return replace(problem, factors=factors, axis=axes and tuple(sorted(axis % len(shape) for axis in axes)))

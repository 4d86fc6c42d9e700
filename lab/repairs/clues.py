"""What a rule has to go by, and what it may propose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.analysis.findings import Finding
from lab.floats import is_float
from lab.plan import Launch, Source
from lab.repairs.code import Code, Edit, Span, Statement
from lab.report.vocabulary import word
from lab.runs.case import Job
from lab.runs.reduction import Reduction
from lab.runs.trace import Trace
from lab.runs.trials import main_reduction
from lab.simulator.recording import Access, Fault, NodeKind, Region, Undefined

_UPDATE = r"(?P<target>\*?\s*[\w.>-]+?\s*(?:\[[^=]*\])?)\s*(?P<operator>[-+*|&^]?)=(?!=)\s*(?P<value>.*?)\s*;"
_OPERATORS = {"+": "sum", "*": "prod", "max": "max", "fmax": "max", "min": "min", "fmin": "min"}


class Candidate(NamedTuple):
    summary: str
    """Such as "put a barrier between the two accesses"."""
    edits: Sequence[Edit] = ()
    job: Job | None = None
    """Other launches."""
    is_in_host: bool = False
    """It changes the launches, so the plan that failed is not the one to try it on."""


class Update(NamedTuple):
    """`target = value;` or `target += value;`"""

    statement: Statement
    target: str
    operator: str
    value: Span

    @property
    def array(self) -> str:
        return str(re.findall(r"\w+", self.target)[0])

    @property
    def place(self) -> str:
        """The index into it."""
        return self.target.partition("[")[2].removesuffix("]").strip()


@dataclass
class Clues:
    """A run that failed, and the text that it ran."""

    trace: Trace
    source: Source
    job: Job

    def __post_init__(self) -> None:
        first = self.trace.findings[0]
        self.finding: Finding = replace(first, line=first.shows_on or first.line)
        self.run, self.code = self.trace.recording, Code(self.source.text)
        self.is_cuda = self.source.language == "cuda"

    @cached_property
    def here(self) -> list[Statement]:
        return self.code.on_lines([self.finding.line])

    @cached_property
    def named(self) -> list[Statement]:
        """On all lines of the finding."""
        return self.code.on_lines([self.finding.line, *self.finding.related_lines])

    @cached_property
    def around(self) -> list[Statement]:
        """Those, and then the conditions and loops that enclose them."""
        outer = (outer for one in self.named for outer in one.outwards if outer.kind in ("if", "loop"))
        return list(dict.fromkeys([*self.named, *outer]))

    @cached_property
    def ran(self) -> list[Statement]:
        """Those, and then all others of the functions that ran."""
        lines = {site.main_line for site in self.run.sites}
        functions = dict.fromkeys(one.function for one in self.code.on_lines(sorted(lines)))
        others = (one for function in functions for one in function.walk() if one.kind in ("simple", "if", "loop"))
        return list(dict.fromkeys([*self.around, *others]))

    def find(self, pattern: str, statements: Iterable[Statement]) -> list[re.Match[str]]:
        return [found for one in statements for found in self.code.find(pattern, one.head)]

    def updates(self, statements: Iterable[Statement]) -> list[Update]:
        matches = ((one, self.code.match(_UPDATE, one)) for one in statements if one.kind == "simple")
        return [
            Update(one, found["target"].strip(), found["operator"], Span(*found.span("value")))
            for one, found in matches
            if found
        ]

    def spelled(self, term: str) -> str:
        """A piece of OpenCL C from the vocabulary, in the source's language."""
        return word(term, self.source.language)

    @cached_property
    def fault(self) -> Fault | None:
        faults = (one for one in self.run.faults if one.kind == self.finding.kind)
        return next((one for one in faults if self.run.sites[one.site].main_line == self.finding.line), None)

    @cached_property
    def accesses(self) -> Any:
        """The two of a race."""
        return self.run.accesses[list(self.finding.accesses)]

    @cached_property
    def region(self) -> Region | None:
        """The array of a race, or the one that an index has left."""
        if self.finding.accesses:
            return self.run.regions[int(self.accesses["region"][0])]
        index = self.fault.details.get("region") if self.fault else None
        return None if index is None else self.run.regions[index]

    def unwritten(self, kind: Undefined) -> list[int]:
        """The variables or the regions whose garbage arises on the finding's line."""
        origins = self.run.origins[self.run.origins["kind"] == kind][["site", "where"]].tolist()
        return sorted({where for site, where in origins if self.run.sites[site].main_line == self.finding.line})

    @property
    def uncleared(self) -> list[str]:
        """Those arrays, if atomics accumulate into them. To fill any other would hide that its load is missing."""
        atomics = self.run.accesses["region"][self.run.accesses["kind"] == Access.ATOMIC]
        return [self.run.regions[where].name for where in self.unwritten(Undefined.MEMORY) if where in atomics]

    @cached_property
    def launch_index(self) -> int:
        """Of the launch in which the fault shows."""
        step = self.finding.step
        found = (k for k, launch in enumerate(self.run.launches) if step is not None and step in launch.steps)
        return self.fault.launch if self.fault else next(found, len(self.run.launches) - 1)

    @property
    def launch(self) -> Launch:
        return self.run.plan.launches[self.launch_index]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The kernel's integer parameters."""
        pairs = zip(self.run.launches[self.launch_index].parameters, self.launch.args, strict=False)
        return {name: int(value) for name, value in pairs if isinstance(value, np.integer)}

    @property
    def barrier(self) -> str:
        space = "GLOBAL" if self.finding.kind == "race" and self.region and self.region.space == "global" else "LOCAL"
        return self.spelled(f"barrier(CLK_{space}_MEM_FENCE)") + ";"

    @property
    def lane(self) -> str:
        return "threadIdx.x % 32" if self.is_cuda else "get_sub_group_local_id()"

    @cached_property
    def reduction(self) -> Reduction | None:
        return main_reduction(self.trace.case.expectation)

    @cached_property
    def operators(self) -> list[str]:
        """The one that is expected, or else those that the kernel uses. Beside another, a product is only a term."""
        if self.reduction:
            return [self.reduction.fold.name]
        symbols = self.run.nodes["symbol"][self.run.nodes["kind"] == NodeKind.COMBINE]
        used = [_OPERATORS.get(self.run.names[symbol]) for symbol in dict.fromkeys(symbols.tolist())]
        return list(dict.fromkeys(name for name in used if name and (name != "prod" or used == [name])))

    @property
    def operator(self) -> str:
        return next(iter(self.operators), "sum")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """Of the inputs."""
        return next((buffer.dtype for buffer in self.run.plan.buffers if buffer.is_input), np.dtype(np.int32))

    @property
    def identity(self) -> str:
        if self.code.find(r"\b(?:IDENTITY|value_t)\b"):
            return "IDENTITY"
        if self.operator not in ("min", "max"):
            return {"prod": "1", "bitand": "~0"}.get(self.operator, "0") + (".0f" if self.dtype == np.float32 else "")
        if is_float(self.dtype):
            return "INFINITY" if self.operator == "min" else "-INFINITY"
        name = ("LLONG" if self.is_cuda else "LONG") if self.dtype.itemsize == 8 else "INT"
        if self.dtype.kind == "u":
            return f"U{name}_MAX" if self.operator == "min" else "0"
        return f"{name}_MAX" if self.operator == "min" else f"{name}_MIN"

    def new_value(self, update: Update) -> str:
        """What the update stores."""
        value = self.code[update.value]
        return f"{update.target} {update.operator} {bracketed(value)}" if update.operator else value


def bracketed(expression: str) -> str:
    """So that it can stand beside any operator."""
    outline = expression
    while (shorter := re.sub(r"\([^()]*\)|\[[^][]*\]", "", outline)) != outline:
        outline = shorter
    return expression if re.fullmatch(r"[\w.]*", outline) else f"({expression})"


def swap(found: re.Match[str], new: str, group: int | str = 0) -> Edit:
    return Edit(*found.span(group), new)

"""A description of any kernel's buffers, launches and purpose. docs/launches.md gives the format."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lab import limits
from lab.errors import LabError
from lab.hosts.description.buffers import read_buffer
from lab.hosts.description.expect import Expect, Later
from lab.hosts.description.formulas import filled
from lab.hosts.description.launches import DescribedLaunch, Host
from lab.hosts.description.schema import DESCRIPTION, VERSION
from lab.hosts.description.section import Section
from lab.plan import Buffer, Plan, Source
from lab.runs.case import AllOf, Bounds, Case, Expectation
from lab.runs.kernel import with_operator
from lab.runs.reduction import Reduction
from lab.runs.sources import PathLike, read_text
from lab.runs.trials import data_sets, main_reduction, with_data
from lab.runs.values import Remembered, Values


@dataclass(frozen=True, eq=False)
class Description:
    """Make one with `load`, `parse` or `from_dict`. Files that it names are read from `folder`, if there is one."""

    buffers: tuple[Buffer, ...]
    launches: tuple[DescribedLaunch, ...]
    defines: Mapping[str, Any]
    expectations: tuple[Expectation | Later, ...]
    with_data: frozenset[str]
    """The inputs whose data is stated."""
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    text: str | None = None
    """What it was read from, for a repair to change."""
    name: str = "launch.json"
    folder: Path | None = None

    @classmethod
    def load(cls, path: PathLike) -> Description:
        return replace(cls.parse(read_text(path), Path(path).parent), name=Path(path).name)

    @classmethod
    def parse(cls, text: str, folder: Path | None = None) -> Description:
        if len(text) > limits.SOURCE_BYTES:
            raise LabError(f"The launch description is longer than the limit of {limits.SOURCE_BYTES:,} bytes.")
        try:
            content = json.loads(text.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise LabError(f"The launch description is not valid JSON: {error}.") from None
        if isinstance(content, dict) and "version" not in content:
            raise LabError(f'The launch description needs the field "version": {VERSION}.')
        return replace(cls.from_dict(content, folder), text=text, folder=folder)

    @classmethod
    def from_dict(
        cls, content: Mapping[str, Any], folder: Path | None = None, *, most_bytes: float = limits.GLOBAL_BYTES
    ) -> Description:
        if isinstance(content, Mapping) and (version := content.get("version", VERSION)) != VERSION:
            raise LabError(
                f"The launch description has version {version!r}, and this lab reads {VERSION}. Update the lab."
            )
        top = Section(content, "the top level", DESCRIPTION)
        sizes, expect = top.get("sizes", {}), content.get("expect") or []
        expects = filled(expect if isinstance(expect, list) else [expect], sizes)
        lowest = any(isinstance(one, Mapping) and one.get("op") in ("min", "argmin") for one in expects)
        stated = filled(top.get("buffers"), sizes)
        read = {name: read_buffer(name, fields, lowest, folder, most_bytes) for name, fields in stated.items()}
        host = Host({name: buffer for name, (buffer, _) in read.items()}, sizes)
        host.run(top)
        readers = [Expect(one, host, folder) for one in expects]
        expectations = tuple(reader.read() for reader in readers)
        with_data = frozenset(name for name, fields in stated.items() if fields.get("data") is not None)
        implied = {name: ends for reader in readers for name, ends in reader.bounds.items() if name not in with_data}
        bounds = implied | {name: ends for name, (_, ends) in read.items() if ends}
        defines = top.get("defines", {})
        return cls(tuple(host.buffers.values()), tuple(host.launches), defines, expectations, with_data, bounds)

    @property
    def expectation(self) -> Reduction | None:
        return main_reduction(*self.expectations)

    @property
    def has_own_data(self) -> bool:
        """The expected input comes with data, which is tried first."""
        return self.expectation is not None and self.expectation.source.name in self.with_data

    @property
    def _free(self) -> dict[str, Bounds | None]:
        """The inputs that the checker fills. Beside a reduction's own input, others may be flags or offsets."""
        if self.expectation:
            names = [self.expectation.source.name]
        else:
            names = [buffer.name for buffer in self.buffers if buffer.is_input and buffer.name not in self.with_data]
        return {name: self.bounds.get(name) for name in (*names, *self.bounds)}

    def call_functions(self, seed: int) -> None:
        """A function stays in the caller's process. This takes its answers for all the data that will be tried."""
        for one in self.expectations:
            if isinstance(one, Values) and isinstance(one.rule, Remembered):
                case = Case(Plan(self.buffers, ()), one, free=self._free)
                for name, data in data_sets(case, seed, self.expectation):
                    with_data(case, name, data)

    def cases(self, source: Source) -> list[Case]:
        """There is one. Definitions that come with the source override the description's."""
        defines = {name: str(value) for name, value in self.defines.items()} | dict(source.defines)
        source = replace(source, defines=tuple(defines.items()))
        if self.expectation:
            source = with_operator(source, self.expectation.fold)
        plan = Plan(self.buffers, tuple(launch.of(source) for launch in self.launches))
        implied = any(name not in self.with_data for name in self.bounds)
        data = "the given data" if self.has_own_data else None if self.expectation or implied else ""
        return [Case(plan, self.expected(source), data=data, free=self._free)]

    def expected(self, source: Source) -> Expectation | None:
        """A reference kernel is run now. It is in `source`, unless it has a file of its own."""
        return AllOf.of([one if isinstance(one, Expectation) else one(source) for one in self.expectations])

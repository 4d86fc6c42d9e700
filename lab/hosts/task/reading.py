"""One way to launch a kernel at any size: what each parameter means, and what the outputs should hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from lab.errors import LabError
from lab.hosts.purpose.purpose import Purposes
from lab.hosts.stated import Stated
from lab.hosts.task.probe import PROBED_GROUPS, Probe, Sizes, named
from lab.plan import Source
from lab.problem import Fold
from lab.program import instructions as ir
from lab.report import say
from lab.runs.kernel import fold_of
from lab.runs.reduction import identity

SWEPT_GROUPS = 5
_LEAST_FOR_A_LOOP = 100
_LARGE_TILE = 8192


class Number(Enum):
    """What a parameter that is no pointer can stand for."""

    COUNT = "the number of inputs"
    VECTORS = "the number of input vectors"
    WIDTH = "the length of a row"
    PITCH = "the distance between rows"
    HEIGHT = "a number of rows"
    GROUP_SIZE = say("the <group> size")
    GROUPS = say("the number of <groups>")
    PER_ITEM = say("the number of inputs of a <work-item>")
    PER_GROUP = say("the number of inputs of a <group>")
    IDENTITY = "the identity"


@dataclass(frozen=True, eq=False)
class Reading:
    source: Source
    kernel: ir.Kernel
    stated: Stated
    task: str | None
    fold: Fold
    numbers: Mapping[str, Any]
    """A `Number` or a value for each parameter that is no pointer."""
    group_size: int
    inputs: tuple[str, ...] = ()
    """The main one first."""
    purposes: Purposes = field(default_factory=Purposes)
    cells: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    """Of the buffers whose size is known: so many for each input, so many for each group, and so many more."""
    written: frozenset[str] = frozenset()
    """The buffers that the kernel stores in."""
    has_places: bool = False
    """Its whole numbers say where to store something, so no two are alike."""
    local_sizes: Mapping[str, int] = field(default_factory=dict)
    shared_bytes: int | None = None
    """Of CUDA's dynamic shared memory, if the kernel has any."""
    components: int = 1
    """Of an input vector, if the count is in those."""
    per_item: int = 1
    shape: tuple[int, int] | None = None
    """The height and the width, if the input is a matrix."""
    group_width: int | None = None
    """The work-items of a group along the first dimension, if it has a second."""
    grid_height: int = 1
    """The groups along the second dimension. Any other `groups` are along the first."""
    loops: bool = False
    """It takes any number of inputs with any number of groups."""
    one_group_reason: str = ""
    """Why it is written for one group, if it is."""
    fixed_size: int | None = None
    """The number of inputs, if it is built in."""
    whole_groups_reason: str = ""
    """Why only whole groups are tried, although it has a count."""
    size_reason: str = ""
    unsure: tuple[str, ...] = ()
    """The numbers that steer the kernel, and whose meaning nothing showed."""

    @property
    def tile(self) -> int:
        """The inputs of one group."""
        return self.per_item * self.group_size

    @property
    def is_one_group(self) -> bool:
        return bool(self.one_group_reason)

    @property
    def across(self) -> int:
        """The work-items along a tile's row. A group that is one line has no shorter side."""
        return self.group_width if self.group_width and self.group_width > 1 else self.group_size

    @property
    def has_count(self) -> bool:
        return any(role in (Number.COUNT, Number.VECTORS) for role in self.numbers.values())

    def having(self, role: Number) -> list[str]:
        return [name for name, own in self.numbers.items() if own is role]

    def groups_for(self, n: int) -> int:
        return 1 if self.is_one_group else max(-(-n // self.tile), 1)

    def sizes(self, groups: int) -> Sizes:
        width = self.group_width or self.group_size
        height = self.group_size // width
        axes = 1 + (height * self.grid_height > 1)
        return Sizes((groups * width, self.grid_height * height)[:axes], (width, height)[:axes])

    def probe(self, n: int, groups: int = PROBED_GROUPS, /, **numbers: Any) -> Probe:
        values, inputs = self.values(n, groups) | numbers, self.inputs or None
        return Probe.of(self.source, self.kernel, values, self.sizes(groups), inputs, n, self.has_places)

    def values(self, n: int, groups: int) -> dict[str, Any]:
        height, width = self.shape or (1, 1)
        meant = {
            Number.COUNT: n,
            Number.VECTORS: n // self.components,
            Number.WIDTH: width,
            Number.PITCH: width,
            Number.GROUP_SIZE: self.across,
            Number.GROUPS: groups,
            Number.PER_ITEM: self.per_item,
            Number.PER_GROUP: self.tile,
        }
        heights = {name: 2 + k for k, name in enumerate(self.having(Number.HEIGHT)[:-1])}
        values = {name: heights.get(name, height) for name in self.having(Number.HEIGHT)}
        values |= {name: self._identity(name) for name in self.having(Number.IDENTITY)}
        return {
            name: meant[role] if isinstance(role, Number) else role
            for name, role in (dict(self.numbers) | values).items()
        }

    def _identity(self, parameter: str) -> Any:
        """In the parameter's own type, since the trial runs come before the type of the task is known."""
        dtype = named(self.kernel)[parameter].type.dtype
        op = next((purpose.op for purpose in self.purposes.known if not self.task), self.fold.name)
        return identity(fold_of(op, dtype, dtype) if self.fold.trusted else self.fold).item()

    def launches(self, n: int | None, groups: int | None) -> list[tuple[int, int]]:
        """The numbers of inputs and of groups to try, smallest first. One that is given is never varied."""
        if self.shape:
            raise LabError(f"{self.kernel.name} takes rows and columns, so one size does not say enough. Describe it.")
        if n is not None:
            if groups is None and n not in self._possible(n):
                raise LabError(
                    say(
                        "{kernel} cannot be given {n:,} inputs. It takes {restriction}.",
                        kernel=self.kernel.name,
                        n=n,
                        restriction=self.restriction,
                    )
                )
            return [(n, groups or self.groups_for(n))]
        most = self.tile * (groups or (1 if self.is_one_group and not self.loops else SWEPT_GROUPS))
        most = max(most, _LEAST_FOR_A_LOOP) if self.loops and self.is_one_group else most
        if self.fixed_size or self.whole_groups_reason or not self.has_count:
            several = (2,) if self.tile > _LARGE_TILE else (1, 2, 3, 5)
            whole_groups = [most] if groups or self.is_one_group else [k * self.tile for k in several]
            sizes = [self.fixed_size] if self.fixed_size else whole_groups
        else:
            sizes = sorted({size + -size % self.components for size in self._awkward_sizes(most)})
        launches = [(size, groups or self.groups_for(size)) for size in sizes]
        if self.loops and self.has_count and not groups and not self.is_one_group:
            launches.append((most + 7 * self.components, 2))
        return launches

    def _possible(self, n: int) -> range:
        step = self.fixed_size or (self.components if self.has_count else self.tile)
        is_only_size = self.fixed_size or (self.is_one_group and not self.has_count)
        return range(0 if self.has_count else step, (step if is_only_size else n) + 1, step)

    @property
    def restriction(self) -> str:
        """The sizes that it can take, in words. Empty if it takes any."""
        if self.shape:
            return ""
        if reason := self.whole_groups_reason if self.has_count else "it has no count":
            if self.fixed_size or self.is_one_group:
                return say("exactly {size:,} inputs, as {reason}", size=self.fixed_size or self.tile, reason=reason)
            return say("multiples of {tile:,} inputs, as {reason}", tile=self.tile, reason=reason)
        if self.is_one_group and not self.loops:
            return say("at most {tile:,} inputs, as it is written for one <group>", tile=self.tile)
        return f"multiples of {self.components} inputs, as it counts vectors" if self.components > 1 else ""

    def _awkward_sizes(self, most: int) -> list[int]:
        size, tile = self.group_size, self.tile
        edges = (2, 32, size // 2, size, tile, 2 * tile, most - 1)
        around = {edge + offset for edge in edges for offset in (-1, 0, 1)} | {5, 7, 3 * tile + 7}
        return [n for n in around if 1 <= n <= most]

    def with_numbers(self, /, **numbers: Any) -> Reading:
        return replace(self, numbers={**self.numbers, **numbers})

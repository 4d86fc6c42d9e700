"""One way to launch a kernel at any size: what each parameter means, and where the results lie."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from lab.errors import LabError
from lab.hosts.task.probe import named, pointers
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
    GROUP_SIZE = say("the <group> size")
    GROUPS = say("the number of <groups>")
    PER_ITEM = say("the number of inputs of a <work-item>")
    PER_GROUP = say("the number of inputs of a <group>")
    IDENTITY = "the identity"


@dataclass(frozen=True, eq=False)
class Reading:
    source: Source
    kernel: ir.Kernel
    task: str | None
    fold: Fold
    inputs: tuple[str, ...]
    output: str | None
    numbers: Mapping[str, Any]
    """A `Number` or a value for each parameter that is no pointer."""
    group_size: int
    local_sizes: Mapping[str, int] = field(default_factory=dict)
    per_item: int = 1
    loops: bool = False
    """It takes any number of inputs with any number of groups."""
    is_one_group: bool = False
    fixed_size: int | None = None
    """The number of inputs, if it is built in."""
    whole_groups_reason: str = ""
    """Why only whole groups are tried, although it has a count."""
    partials_a_group: int = 1
    place: str = "first"
    """Where a total or the partials lie: in the `first` cells, in the `last`, or at the start of each `tile`."""
    output_is_workspace: bool = False
    block_totals: str | None = None
    """With this buffer, each group scans its own block and stores that block's total there."""
    shared_bytes: int | None = None
    """Of CUDA's dynamic shared memory, if the kernel has any."""
    shared_bytes_filled: int = 0
    size_reason: str = ""
    doubts: tuple[str, ...] = ()
    """Other readings, which matter if the kernel fails under this one."""

    @property
    def tile(self) -> int:
        """The inputs of one group."""
        return self.per_item * self.group_size

    @property
    def has_count(self) -> bool:
        return any(role in (Number.COUNT, Number.VECTORS) for role in self.numbers.values())

    @property
    def components(self) -> int:
        """Of an input vector, if the count is in those."""
        in_vectors = Number.VECTORS in self.numbers.values()
        return pointers(self.kernel)[self.inputs[0]].type.element.count if in_vectors else 1

    def doubting(self, *doubts: str) -> Reading:
        return replace(self, doubts=(*self.doubts, *doubts))

    def groups_for(self, n: int) -> int:
        return 1 if self.is_one_group else max(-(-n // self.tile), 1)

    def values(self, n: int, groups: int) -> dict[str, Any]:
        meant = {
            Number.COUNT: n,
            Number.VECTORS: n // self.components,
            Number.GROUP_SIZE: self.group_size,
            Number.GROUPS: groups,
            Number.PER_ITEM: self.per_item,
            Number.PER_GROUP: self.tile,
        }
        numbers = {
            name: self._identity(name) if role is Number.IDENTITY else role for name, role in self.numbers.items()
        }
        return {name: meant[role] if isinstance(role, Number) else role for name, role in numbers.items()}

    def _identity(self, parameter: str) -> Any:
        """In the parameter's own type, since the trial runs come before the type of the task is known."""
        dtype = named(self.kernel)[parameter].type.dtype
        return identity(fold_of(self.fold.name, dtype, dtype) if self.fold.trusted else self.fold).item()

    def launches(self, n: int | None, groups: int | None) -> list[tuple[int, int]]:
        """The numbers of inputs and of groups to try, smallest first. One that is given is never varied."""
        if n is not None:
            if groups is None and n not in self._possible(n):
                raise LabError(
                    say(
                        "{kernel} cannot be given {n:,} inputs. It takes {restriction}. Choose such a size, or give "
                        "<--groups> as well to run it all the same.",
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

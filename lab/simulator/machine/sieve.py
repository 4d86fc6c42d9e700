"""A recorder for runs of any size. It keeps no combinations, and only those other rows that it was asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from lab import limits
from lab.plan import Array
from lab.program.elementwise import everywhere, part
from lab.program.errors import SourceError
from lab.report import say
from lab.simulator import recording as rec
from lab.simulator.machine.recorder import Recorder
from lab.simulator.machine.tables import Table


class Selection(ABC):
    """Which rows of a run to keep. A column is an array, or one value for all rows."""

    @abstractmethod
    def wants_passes(self, launch: int, items: Array) -> bool: ...

    @abstractmethod
    def wants_accesses(self, launch: int, items: Any, kinds: Any, region: int, offsets: Any) -> Any: ...

    @abstractmethod
    def wants_syncs(self, launch: int, items: Any, kind: int) -> Any: ...

    @abstractmethod
    def sift(self, accesses: Array, syncs: Array) -> tuple[Array, Array]:
        """Takes the wanted rows of a wave that has ended, and returns those that must outlast it."""


class _Unkept(Table):
    def append(self, count: int, columns: tuple[Any, ...]) -> int:
        return 0


class _Sifted(Table):
    """The wanted rows of the present wave, and what has outlasted the earlier ones."""

    def __init__(self, dtype: np.dtype[Any], sieve: Sieve, wants: Callable[..., Any], asked: tuple[str, ...]) -> None:
        super().__init__(dtype, _for_free)
        self.sieve, self.wants, self.asked = sieve, wants, [self.names.index(name) for name in asked]
        self.kept: list[Array] = []

    def append(self, count: int, columns: tuple[Any, ...]) -> int:
        if self.sieve.is_cut:
            return 0
        wanted = self.wants(*(columns[k] for k in self.asked))
        if not everywhere(wanted):
            count = int(np.count_nonzero(wanted))
            columns = tuple(part(column, wanted) for column in columns) if count else ()
        if count:
            self.sieve.hold(count)
            super().append(count, columns)
        return 0

    def take_wave(self) -> Array:
        rows, self.length = super().join(), 0
        return rows

    def join(self) -> Array:
        return np.concatenate([*self.kept, self.take_wave()])


def _for_free(rows: int) -> None:
    """A sieve counts what it holds by itself."""


class Sieve(Recorder):
    """Two runs of one plan take the same course whatever they keep, so the first can tell what the second needs."""

    is_whole = False

    def __init__(self, selection: Selection | None = None, screening: bool = True) -> None:
        super().__init__(tracing=True, watching=False, screening=screening)
        self.selection, self.held, self.wave_start = selection, 0, 0
        self.keeps_rows = selection is not None
        self.origins.spend = _for_free
        self.accesses, self.syncs = _Unkept(rec.ACCESSES, _for_free), _Unkept(rec.SYNCS, _for_free)
        self.sifted: list[_Sifted] = []
        if selection:
            self.accesses, self.syncs = self.sifted = [
                _Sifted(rec.ACCESSES, self, selection.wants_accesses, ("launch", "item", "kind", "region", "offset")),
                _Sifted(rec.SYNCS, self, selection.wants_syncs, ("launch", "item", "kind")),
            ]

    def spend(self, rows: int) -> None:
        self.rows += rows
        if self.rows - self.wave_start > limits.WAVE_WORK:
            raise SourceError(
                "step-limit", say("the <work-items> run for longer than the lab's limit. Try a smaller size.")
            )

    def hold(self, rows: int) -> None:
        """Past the limit nothing more is kept. What came before can still show a fault, but not that there is none."""
        self.held += rows
        self.is_cut = self.held > limits.KEPT_ROWS

    def add_pass(self, cost: int, fields: tuple[Any, ...]) -> None:
        self.spend(cost)
        self.last_pass, launch, _, items, _, _ = fields
        if self.selection and not self.is_cut and self.selection.wants_passes(launch, items):
            self.hold(cost)
            self.passes.fields += fields

    def end_wave(self) -> None:
        self.wave_start = self.rows
        if self.selection and any(table.length for table in self.sifted):
            rows = [table.take_wave() for table in self.sifted]
            for table, wanted, kept in zip(self.sifted, rows, self.selection.sift(*rows), strict=True):
                table.kept.append(kept)
                self.held -= len(wanted) - len(kept)

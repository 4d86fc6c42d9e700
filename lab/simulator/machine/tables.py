"""Tables that grow by one instruction's rows at a time, be that one row or many thousands."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, compress
from typing import Any

import numpy as np

from lab.plan import Array
from lab.program.elementwise import part

CHUNK_COST = 4
"""What a chunk counts towards the limit of a trace, beside its rows."""

_SHORT_ROWS = 64
_FEWEST_MERGED, _MOST_MERGED = 32, 2048
"""Successive chunks of at most _SHORT_ROWS rows are merged, which is quicker than to join them one by one."""

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def bits_of(values: Any) -> Any:
    dtype = values.dtype
    return values if dtype.kind == "u" else values.view(_UNSIGNED[dtype.itemsize])


class Table:
    """Rows in chunks. In a chunk, a column is an array or one value for all rows.

    A `bits` column is given the values themselves, and a `type` column their dtype or its code.
    """

    def __init__(self, dtype: np.dtype[Any], spend: Callable[[int], None]) -> None:
        self.dtype, self.spend = dtype, spend
        self.names = dtype.names or ()
        self.are_bits = [name.endswith("bits") for name in self.names]
        self.starts: list[int] = []
        self.chunks: list[Sequence[Any]] = []
        self.length = 0
        self.short: list[Any] = []
        self.short_counts: list[int] = []
        """The columns of the latest short chunks, end to end, and how many rows each chunk has."""

    def add(self, count: int, *columns: Any) -> int:
        return self.append(count, columns)

    def append(self, count: int, columns: tuple[Any, ...]) -> int:
        """Returns the first new row's index."""
        first = self.length
        if count > _SHORT_ROWS:
            self.spend(count + CHUNK_COST)
            self._merge_short()
            self.starts.append(first)
            self.chunks.append(columns)
        else:
            if len(self.short_counts) == _MOST_MERGED:
                self._merge_short()
            self.short += columns
            self.short_counts.append(count)
        self.length = first + count
        return first

    def row(self, index: int) -> dict[str, Any]:
        """In the form that `add` takes."""
        self._merge_short()
        chunk = bisect_right(self.starts, index) - 1
        values = (part(column, index - self.starts[chunk]) for column in self.chunks[chunk])
        return dict(zip(self.names, values, strict=True))

    def join(self) -> Array:
        self._merge_short()
        table = np.empty(self.length, self.dtype)
        if not self.chunks:
            return table
        columns, rows = [table[name] for name in self.names], table.view(f"V{self.dtype.itemsize}")
        stop = self.length
        while self.chunks:
            start, chunk = self.starts.pop(), self.chunks.pop()
            shared, own = [], []
            for column, values, is_bits in zip(columns, chunk, self.are_bits, strict=True):
                if type(values) is np.ndarray:
                    own.append((column, bits_of(values) if is_bits else values))
                    shared.append(0)
                else:
                    shared.append(_stored(values, is_bits))
            # One pass over whole rows is quicker than one for each column.
            rows[start:stop] = np.array(tuple(shared), self.dtype).view(rows.dtype)
            for column, values in own:
                column[start:stop] = values
            stop = start
        return table

    def _merge_short(self) -> None:
        if not self.short_counts:
            return
        short, counts, width = self.short, self.short_counts, len(self.names)
        self.short, self.short_counts, first = [], [], self.length - sum(counts)
        self.spend(self.length - first + CHUNK_COST * len(counts))
        if len(counts) < _FEWEST_MERGED:
            self.starts += list(accumulate(counts, initial=first))[:-1]
            self.chunks += [short[k : k + width] for k in range(0, len(short), width)]
            return
        repeats = np.array(counts)
        self.starts.append(first)
        self.chunks.append([_merged(short[k::width], repeats, self.dtype[k], self.are_bits[k]) for k in range(width)])


def _stored(values: Any, is_bits: bool) -> Any:
    if is_bits:
        return bits_of(values)
    return ord(values.char) if type(values) is not int and isinstance(values, np.dtype) else values


def _merged(entries: Sequence[Any], counts: Array, dtype: np.dtype[Any], is_bits: bool) -> Array:
    """One column of many chunks. Entries of one Python type are converted together."""
    column, kinds = np.empty(counts.sum(), dtype), set(map(type, entries))
    for kind in kinds:
        if len(kinds) == 1:
            column[:] = _expanded(entries, counts, is_bits)
        else:
            chosen = [type(entry) is kind for entry in entries]
            column[np.repeat(chosen, counts)] = _expanded(list(compress(entries, chosen)), counts[chosen], is_bits)
    return column


def _expanded(alike: Sequence[Any], counts: Array, is_bits: bool) -> Any:
    first = alike[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(list(map(bits_of, alike)) if is_bits else alike)
    if isinstance(first, np.generic):
        values = np.frombuffer(b"".join(alike), first.dtype)
    elif isinstance(first, np.dtype) or (first == alike[-1] and alike.count(first) == len(alike)):
        return _stored(first, is_bits)
    else:
        values = np.fromiter(alike, np.int64)
    return np.repeat(_stored(values, is_bits), counts)

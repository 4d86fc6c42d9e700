"""The runs of the shadow memory, against a plain array with a number for each byte."""

import numpy as np
import pytest

from lab.hosts.watch.ranges import Ranges, Runs


@pytest.mark.parametrize("seed", range(5))
def test_runs_agree_with_an_array(seed):
    random, size = np.random.default_rng(seed), 61
    plain, runs = np.zeros(size, np.int64), Runs.uniform(0, size)
    for _ in range(60):
        mask, other = (np.repeat(random.random(size) < 0.3, random.integers(1, 6))[:size] for _ in range(2))
        new = random.integers(-1, 3, mask.sum())
        plain[mask], runs = new, runs.scatter(Ranges.where(mask), Runs.of(new, 1))
        assert runs.at(np.arange(size)).tolist() == plain.tolist()
        assert len(runs.starts) == 1 + np.count_nonzero(np.diff(plain))
        assert Ranges.where(mask).first_shared(Ranges.where(other)) == next(iter(np.flatnonzero(mask & other)), None)
        if other.any():
            assert runs.gather(Ranges.where(other)).mask(1).tolist() == (plain[other] == 1).tolist()
        itemsize = int(random.integers(1, 9))
        cells = plain[: size // itemsize * itemsize].reshape(-1, itemsize)
        lowest, highest = (extreme.at(np.arange(len(cells))) for extreme in runs.extremes(itemsize))
        assert (lowest.tolist(), highest.tolist()) == (cells.min(axis=1).tolist(), cells.max(axis=1).tolist())


def test_a_rectangle_has_rows_and_slices():
    mask = np.zeros((3, 4, 8), bool)
    mask[1:3, 2:4, 3:5] = True
    assert Ranges.rectangle((3, 2, 1), (2, 2, 2), (8, 32)).equals(Ranges.where(mask.ravel()))

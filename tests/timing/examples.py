"""A made-up run, for tests of what reads and shows results."""

from lab.timing.results import Measurement, Results, Roof, Setup
from lab.timing.sampling import Summary


def example_run(device="Test device", strategies=("tree", "grid_stride", "NumPy"), problem="sum of float32"):
    def row(rank, strategy, size):
        seconds = rank * size / 1024 * 1e-3
        group = None if strategy == "NumPy" else 256
        time = Summary(seconds, 0.9 * seconds, 1.1 * seconds, 9)
        return Measurement(
            strategy, "reduce", problem, size, group, True, 4 * size, time, "events", 0.1, 0.01, size == 1024, "right"
        )

    setup = Setup(device, "gpu", "Test platform", "1.0", 8, 4096, "Test system", "2000-01-01", ("Python 3",))
    rows = tuple(row(rank, name, size) for rank, name in enumerate(strategies, start=1) for size in (1024, 4096))
    return Results(setup, Roof(10.0, 8.0, 2**27), rows)

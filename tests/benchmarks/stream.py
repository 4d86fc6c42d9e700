"""Checks at real sizes, against Oclgrind with its race and garbage checks: `python -m tests.benchmarks.stream`.

Times are processor time, which a busy machine changes little. Oclgrind gets one thread, so that its own are not
counted while they wait. Its time for each input is taken at 65,536 inputs, since 2^24 would take it over ten minutes.
"""

import argparse
import os
import resource
import shutil
import statistics
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lab
from lab.problem import make_problem
from lab.runs.observing import observe
from lab.strategies import make_plan
from lab.timing.peers.oclgrind import GROUP_SIZE, SIZE, run_oclgrind, write_simulation
from lab.timing.workload import exact_data

SERIAL = 100_000


def seconds(run, x):
    """The processor time of a run that must give the sum of x and no complaint."""
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    before = sum(sum(resource.getrusage(who)[:2]) for who in whose)
    answer = run()
    after = sum(sum(resource.getrusage(who)[:2]) for who in whose)
    assert answer == (x.sum(dtype=float), 0), answer
    return after - before


def data(n):
    return exact_data("sum", (n,), "float32")


def plan_of(x, strategy):
    return make_plan(make_problem(x), strategy, "simulator", GROUP_SIZE if strategy == "tree" else None)


def traced(x, strategy):
    trace = lab.trace(x, strategy=strategy, group_size=GROUP_SIZE if strategy == "tree" else None)
    return trace.value, len(trace.findings)


def observed(x, strategy):
    seen = observe(plan_of(x, strategy))
    return seen.outputs["result"][0], len(seen.findings)


def in_turns(program, strategy, n, samples):
    """The medians of `lab.trace` and of Oclgrind."""
    x = data(n)
    traced(x[:SIZE], strategy)
    with TemporaryDirectory() as folder:
        write_simulation(plan_of(x, strategy), Path(folder))
        runs = partial(traced, x, strategy), partial(run_oclgrind, program, folder)
        times = [[seconds(run, x) for run in runs] for _ in range(samples)]
    return map(statistics.median, zip(*times, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--powers", type=int, nargs="*", default=[20, 22, 24], help="of two, for the tree's sizes")
    arguments = parser.parse_args()
    program = shutil.which("oclgrind-kernel") or sys.exit("Oclgrind is not installed.")
    os.environ["OCLGRIND_NUM_THREADS"] = "1"
    own, peer = in_turns(program, "naive", SERIAL, arguments.samples)
    print(f"lab.trace of naive on {SERIAL:,}: {own / peer:.2f} times Oclgrind's time ({own:.2f} s), at most 2")
    own, peer = in_turns(program, "tree", SIZE, arguments.samples)
    print(f"lab.trace of tree on {SIZE:,}: {peer / own:.0f} times as fast ({own:.3f} s, {peer:.2f} s), at least 50")
    for power in arguments.powers:
        own = seconds(partial(observed, x := data(2**power), "tree"), x)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        speed = peer / SIZE * x.size / own
        print(f"tree on 2^{power}: {speed:.0f} times as fast ({own:.2f} s), at least 66; {peak:.0f} MiB, under 1024")
    if arguments.powers:
        print(f"A serial sum of 10^6 is checked in {seconds(partial(observed, x := data(10**6), 'naive'), x):.1f} s")


if __name__ == "__main__":
    main()

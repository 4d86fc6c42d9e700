"""One kernel checked as CUDA and as OpenCL C: `python -m tests.benchmarks.cuda_check`.

It is the worked port of docs/cuda.md. Each check compiles its text anew, in a worker that is already running.
"""

import re
import statistics
import sys
import time
from pathlib import Path

import lab
from lab.translation import to_cuda

GOAL = 2.0
ROUNDS = 5
PAGE = Path(__file__).parents[2] / "docs/cuda.md"


def seconds(text, **options):
    start = time.perf_counter()
    assert lab.check(f"{text}// {start}\n", "partials", **options).status == "pass"
    return time.perf_counter() - start


def main():
    page = PAGE.read_text(encoding="utf-8")
    opencl = re.search(r"```c\n(.*?)```", page, re.DOTALL)[1]
    cuda = to_cuda(opencl)
    seconds(cuda, n=1)
    slowest = 0
    for name, options in (("1,000 inputs", {"n": 1000}), ("all awkward sizes", {})):
        rounds = [(seconds(cuda, **options), seconds(opencl, **options)) for _ in range(ROUNDS)]
        own, other = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name}: CUDA {own:.2f} s, OpenCL C {other:.2f} s, ratio {own / other:.2f}")
        slowest = max(slowest, own)
    return int(slowest > GOAL)


if __name__ == "__main__":
    sys.exit(main())

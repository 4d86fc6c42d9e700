"""Random functions give on the simulator what OpenCL makes of them or, in CUDA, the host's C++ compiler.

For more of them: `python -m tests.compiler.test_against_compilers opencl|cuda FIRST_SEED COUNT`.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from lab import devices
from lab.plan import Buffer, Launch, Plan, Source
from lab.simulator import record
from tests.compiler.generator import OF_CPP, SHARED, Generator
from tests.conftest import require

HOST_COMPILER = os.environ.get("NVCC_CCBIN") or shutil.which("c++")
INPUTS = np.array([0, 2**64 - 1, 2**63, 2**31, *np.random.default_rng(0).integers(0, 2**64, 8, np.uint64)], np.uint64)
AT_ONCE = 25
UNSIGNED = (
    "typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;"
)


def program(language, seeds):
    """The functions, and the statements that call them for input `i`."""
    functions = "\n".join(Generator(seed, language).function(f"f{seed}") for seed in seeds)
    calls = "".join(f"out[{k * len(INPUTS)} + i] = f{seed}(in[i]);\n" for k, seed in enumerate(seeds))
    if language == "opencl":
        return f"#pragma OPENCL FP_CONTRACT OFF\n#define DEVICE\n{SHARED}{functions}\n", calls
    return f"#include <algorithm>\n#include <utility>\n{UNSIGNED}{SHARED}{OF_CPP}{functions}\n", calls


def plan_of(text, count):
    buffers = (
        Buffer("in", INPUTS.dtype, INPUTS.size, INPUTS),
        Buffer("out", INPUTS.dtype, count * INPUTS.size, is_output=True),
    )
    return Plan(buffers, (Launch(Source("k", text, trusted=True), "k", INPUTS.shape, INPUTS.shape, ("in", "out")),))


def on_the_host(functions, calls, count):
    loop = f"for (int i = 0; i < {INPUTS.size}; i++) {{ {calls} }}"
    text = f'#define DEVICE\n{functions}extern "C" void k(const ulong *in, ulong *out) {{ {loop} }}'
    out = np.zeros(count * INPUTS.size, INPUTS.dtype)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "k.so"
        flags = ["-std=c++17", "-w", "-Wno-narrowing", "-ffp-contract=off", "-shared", "-fPIC", "-x", "c++"]
        subprocess.run([HOST_COMPILER, *flags, "-", "-o", library], input=text, text=True, check=True)
        ctypes.CDLL(str(library)).k(*(ctypes.c_void_p(array.ctypes.data) for array in (INPUTS, out)))
    return out


def differing(language, seeds):
    """The seeds whose function gives another value, or one that the simulator takes for garbage."""
    functions, calls = program(language, seeds)
    if language == "opencl":
        head = "kernel void k(global const ulong *in, global ulong *out) { int i = get_global_id(0);"
        plan = plan_of(f"{functions}{head}\n{calls}}}", len(seeds))
        expected = devices.execute(plan, devices.select_device("opencl"))["out"]
    else:
        head = "__global__ void k(const ulong *in, ulong *out) { int i = threadIdx.x;"
        plan = plan_of(f"#define DEVICE __device__\n{functions}{head}\n{calls}}}", len(seeds))
        expected = on_the_host(functions, calls, len(seeds))
    run = record(plan)
    assert run.faults == [], seeds
    is_wrong = (run.outputs["out"] != expected) | (run.final_tags["out"] < 0)
    return [seed for seed, lanes in zip(seeds, is_wrong.reshape(len(seeds), -1), strict=True) if lanes.any()]


@pytest.mark.parametrize("first", range(0, 3 * AT_ONCE, AT_ONCE))
def test_opencl(opencl, first):
    assert differing("opencl", range(first, first + AT_ONCE)) == []


@pytest.mark.parametrize("first", range(0, 3 * AT_ONCE, AT_ONCE))
def test_cuda(first):
    require(HOST_COMPILER, "there is no C++ compiler")
    assert differing("cuda", range(first, first + AT_ONCE)) == []


if __name__ == "__main__":
    start, count = map(int, sys.argv[2:])
    found = []
    for first in range(start, start + count, AT_ONCE):
        found += differing(sys.argv[1], range(first, first + AT_ONCE))
        print(f"{first + AT_ONCE - start} functions, differing: {found}", flush=True)
    sys.exit(bool(found))

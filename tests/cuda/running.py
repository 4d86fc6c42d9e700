"""Runs a few lines of CUDA as the body of a kernel."""

import numpy as np

from lab.plan import Buffer, Launch, Plan, Source
from lab.runs.trace import Trace
from lab.simulator import record

HEADERS = "cuda_bf16.h cufft.h cooperative_groups/reduce.h cooperative_groups/scan.h cub/cub.cuh cuda/atomic"
INCLUDES = "".join(f"#include <{header}>\n" for header in HEADERS.split())


def text_of(body, before="", type_="int"):
    """The body is on line 3. `t` is the thread's index in its block, and `out` starts as zeros."""
    head = f"__global__ void k({type_} *out) {{ const int t = threadIdx.x;"
    return f"{' '.join(before.splitlines())}\n{head}\n{body}\n}}\n"


def traced(body, before="", threads=1, blocks=1, size=None, type_="int", launches=1, **options):
    dtype = np.dtype({"int": "i4", "unsigned": "u4", "long long": "i8", "float": "f4", "double": "f8"}[type_])
    shape = threads if isinstance(threads, tuple) else (threads,)
    size = size or int(np.prod(shape)) * blocks
    source = Source(
        "k.cu", text_of(body, before, type_), headers=(("all.h", INCLUDES),), preamble=("all.h",), trusted=True
    )
    launch = Launch(source, "k", (shape[0] * blocks, *shape[1:]), shape, ("out",), **options)
    out = Buffer("out", dtype, size, np.zeros(size, dtype), is_output=True)
    return Trace(record(Plan((out,), (launch,) * launches)))


def run(*args, **options):
    """What is in `out` afterwards. The kernel must have no hazard."""
    trace = traced(*args, **options)
    assert trace.findings == []
    return trace.recording.outputs["out"].tolist()


def found(*args, **options):
    return [(finding.kind, finding.line) for finding in traced(*args, **options).findings]

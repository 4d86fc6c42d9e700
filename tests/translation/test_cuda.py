"""The CUDA that is derived from the lab's OpenCL C."""

import re

import numpy as np
import pytest

import lab
from lab.lessons.settings import settle
from lab.notebook import listing
from lab.runs.trace import Trace
from lab.translation import to_cuda

NAMES = [strategy.name for strategy in lab.list_strategies()]
OTHER_SETTINGS = [
    ("shuffle", {"op": "argmin", "group_size": "12", "warp_width": "8"}),
    ("shuffle_scan", {"op": "minmax", "shape": "40", "group_size": "40", "warp_width": "32"}),
    ("atomic_per_group", {"op": "max", "dtype": "float64"}),
    ("range_basic", {"op": "argmax"}),
    ("axis_face", {"op": "argmax"}),
    ("group_reduce_and_multiple_kernels", {"op": "min", "shape": "300", "group_size": "96"}),
]


@pytest.mark.parametrize(("name", "choices"), [(name, {}) for name in NAMES] + OTHER_SETTINGS)
def test_both_dialects_give_the_same_result_and_combinations(name, choices):
    settings = [settle(name, choices | {"language": language}) for language in ("opencl", "cuda")]
    opencl, cuda = (Trace.of(one.case(), lab.Schedule(one.warp_width)) for one in settings)
    assert all(launch.source.language == "cuda" for launch in cuda.plan.launches)
    assert settings[1].kernel_text in [launch.source.text for launch in cuda.plan.launches] or name == "auto_select"
    assert cuda.findings == [] and cuda.result == opencl.result
    assert np.array_equal(cuda.value, opencl.value)
    assert cuda.counts.useful_combines == opencl.counts.useful_combines


@pytest.mark.parametrize("name", NAMES)
def test_it_keeps_its_lines_and_no_word_of_opencl(name):
    opencl, cuda = (settle(name, {"language": language}).kernel_text for language in ("opencl", "cuda"))
    for mine, theirs in zip(opencl.split("\n"), cuda.split("\n"), strict=True):
        assert ("barrier(CLK" in mine) == ("__syncthreads()" in theirs)
        assert mine.count("combine(") == theirs.count("combine(")
    assert not re.search(r"\b(get_\w+\(|CLK_|u(int|long)\b|work-item|local \w+ \*)", cuda)


@pytest.mark.parametrize(
    ("opencl", "cuda"),
    [
        ("i = get_global_id(1);", "i = blockIdx.y * blockDim.y + threadIdx.y;"),
        ("i = n - get_global_id(0);", "i = n - (blockIdx.x * blockDim.x + threadIdx.x);"),
        ("i = n / get_global_size(0) * 2;", "i = n / (gridDim.x * blockDim.x) * 2;"),
        ("i = 2 * get_sub_group_id();", "i = 2 * (threadIdx.x / warpSize);"),
        ("__local uint seen[4]; local int *p;", "__shared__ unsigned seen[4]; int *p;"),
        ("volatile global int *p; atomic_inc(&p[1]);", "volatile int *p; atomicAdd((int *)&p[1], 1);"),
        ("a = (int2)(0, min(b, c));", "a = make_int2(0, min(b, c));"),
        ('printf("local uint"); // Groups of work-items', 'printf("local uint"); // Blocks of threads'),
        (
            "kernel void k(local int *s, int n) {\n}",
            "__global__ void k(int n) { extern __shared__ int s[];\n}",
        ),
    ],
)
def test_spellings(opencl, cuda):
    assert to_cuda(opencl) == cuda


def test_it_is_the_cuda_text_that_is_simulated():
    text = settle("tree", {"language": "cuda"}).kernel_text
    line = text[: text.index("scratch[tid] = combine")].count("\n") + 1
    run = lab.trace(np.arange(64), strategy="tree", source=text.replace("__syncthreads();", "", 1))
    assert (run.findings[0].kind, run.findings[0].line) == ("race", line)


def test_one_switch_changes_traces_and_listings():
    lab.use_language("cuda")
    try:
        assert lab.trace(np.arange(8), strategy="tree").plan.launches[0].source.name == "reduce/tree.cu"
        assert "__shfl_down_sync" in repr(listing("include/sub_group.h"))
    finally:
        lab.use_language("opencl")
    assert "__CUDACC__" not in repr(listing("include/sub_group.h")) and "kernel void" in repr(listing("tree"))


@pytest.mark.parametrize("keywords", [{"language": "hip"}, {"language": "cuda", "warp_width": 64}])
def test_what_cuda_lacks_is_refused(keywords):
    with pytest.raises(lab.LabError, match=r"language|32 lanes"):
        lab.trace(np.arange(64), strategy="shuffle", group_size=64, **keywords)

"""A launch is replayed as the driver has built it."""

import numpy as np
import pyopencl as cl
import pytest

import lab

RACE, NO_RACE = "out[0] = get_global_id(0);", "out[get_global_id(0)] = 1;"


def watched(queue, body, options="", before=""):
    """What the device wrote, and the kinds of the findings."""
    out = np.zeros(8, np.int32)
    with lab.watch() as watch:
        program = cl.Program(queue.context, f"{before}\nkernel void k(global int *out) {{\n{body}\n}}").build(options)
        buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
        program.k(queue, (8,), (8,), buffer)
        cl.enqueue_copy(queue, out, buffer)
    assert not watch.report.coverage.skipped and watch.report.notes == []
    return out.tolist(), [finding.kind for finding in watch.findings]


@pytest.mark.parametrize(("condition", "options"), [
    ("defined(cl_khr_fp16)", ""),
    ("defined(cl_khr_3d_image_writes) && !defined(cl_khr_subgroup_shuffle_relative)", ""),
    ("FAST", "-cl-fast-relaxed-math -DFAST=__FAST_RELAXED_MATH__"),
    ("defined __FAST_RELAXED_MATH__", ""),
    ("__OPENCL_VERSION__ > __OPENCL_C_VERSION__", "-cl-std=CL1.2"),
    ("defined(__IMAGE_SUPPORT__) && defined(min) && MINE == 2", "-D MINE=2"),
])  # fmt: skip
def test_the_replay_takes_the_branch_that_the_device_takes(queue, condition, options):
    out, found = watched(queue, f"#if {condition}\n{RACE}\n#else\n{NO_RACE}\n#endif\nmin(1, 2);", options)
    assert found == ([] if out == [1] * 8 else ["race"])


@pytest.mark.parametrize(("options", "found"), [("", []), ("-cl-single-precision-constant", ["race"])])
def test_constants_have_the_precision_of_the_build(queue, options, found):
    assert watched(queue, f"if (sizeof(0.1) == 4) {RACE} else {NO_RACE}", options)[1] == found


def test_generic_pointers_are_there_if_the_device_has_them(queue):
    before = "#ifdef __opencl_c_generic_address_space\n#define global\n#endif\nvoid set(global int *p) { *p = 1; }"
    assert watched(queue, "set(out + get_global_id(0));", "-cl-std=CL3.0", f"{before}\n#undef global") == ([1] * 8, [])


def test_a_packed_struct_stays_within_its_buffer(queue):
    before = "#pragma pack(push, 1)\ntypedef struct { char a; short b; char c; } Four;\n#pragma pack(pop)"
    body = "global Four *own = (global Four *)out + get_global_id(0); *own = (Four){1, 256, 2}; own->b++;"
    assert watched(queue, body, before=before) == ([0x02010101] * 8, [])

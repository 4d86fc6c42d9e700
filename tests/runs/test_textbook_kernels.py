"""Kernels in the styles of textbooks and samples, whose launch is not the usual one."""

import pytest

import lab

DOUBLE_BUFFERED = """
kernel void k(global float *out, global const float *in, int n, local float *s) {
    int t = get_local_id(0), to = 0;
    s[t] = in[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 1; d < n; d *= 2) {
        int from = to;
        to = n - to;
        s[to + t] = s[from + t] + (t >= d ? s[from + t - d] : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[t] = s[to + t];
}"""
BLELLOCH = """
#define AT(i) s[(i) + (i) / 16]
__global__ void k(int *out, const int *in, int n) {
    extern __shared__ int s[];
    int t = threadIdx.x;
    AT(t) = in[t];
    AT(t + n / 2) = in[t + n / 2];
    for (int d = 1; d < n; d *= 2) {
        __syncthreads();
        if (t < n / (2 * d)) AT(2 * d * (t + 1) - 1) += AT(2 * d * (t + 1) - 1 - d);
    }
    if (t == 0) AT(n - 1) = 0;
    for (int d = n / 2; d > 0; d /= 2) {
        __syncthreads();
        int right = 2 * d * (t + 1) - 1;
        if (t < n / (2 * d)) { int left = AT(right - d); AT(right - d) = AT(right); AT(right) += left; }
    }
    __syncthreads();
    out[t] = AT(t);
    out[t + n / 2] = AT(t + n / 2);
}"""
WARP_SCAN = """
__global__ void k(int *a, int n) {
    int t = threadIdx.x, v = t < n ? a[t] : 0;
    for (int d = 1; d < 32; d *= 2) { int other = __shfl_up_sync(~0u, v, d); if (t >= d) v += other; }
    if (t < n) a[t] = v;
}"""
WIDTH = """
__global__ void k(const int *in, int *out, int width) {
    int v = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int d = width / 2; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d, width);
    if (threadIdx.x % width == 0) atomicAdd(out, v);
}"""
SHARE = """
template <int EACH> __global__ void k(const int *in, int *out, int n) {
    int v = 0;
    for (int j = 0; j < EACH; j++) v += in[(blockIdx.x * EACH + j) * blockDim.x + threadIdx.x];
    atomicAdd(out, v);
}
void host(int *in, int *out) { k<128><<<4, 8>>>(in, out, 4096); }"""


def built_in(loop):
    return f"kernel void k(global int *a, global int *r) {{ int i = get_global_id(0); {loop} atomic_add(r, a[i]); }}"


@pytest.mark.parametrize(("text", "task", "words", "old", "new", "kind"), [
    (DOUBLE_BUFFERED, "inclusive-scan", "exactly 64 inputs", "= s[from + t] +", "+=", "uninitialised-read"),
    (WARP_SCAN, "inclusive-scan", "one block of 32", "d < 32", "d < 16", "missed-input"),
    (WIDTH + "void host(int *a, int *r) { k<<<9, 64>>>(a, r, 16); }", "total", "those of host", "d > 0", "d > 1",
     "missed-input"),
    (SHARE, "total", "those of host", "j < EACH", "j + 1 < EACH", "missed-input"),
    (built_in("if (i < 250)"), "total", "exactly 250", "atomic_add(r, a[i])", "*r += a[i]", "race"),
], ids=["double-buffered", "one warp", "a shuffle's width", "a built-in share", "a built-in length"])  # fmt: skip
def test_it_passes_and_its_mistake_is_found(text, task, words, old, new, kind):
    report = lab.check(text, task)
    assert report.status == "pass" and words in report.assumed, report
    assert lab.check(text.replace(old, new), task).findings[0].kind == kind


def test_a_count_that_guards_something_must_guard_the_load_too():
    text = DOUBLE_BUFFERED.replace("t >= d ?", "t >= d && t < n ?")
    assert "reads in[1]" in lab.check(text, "inclusive-scan").findings[0].message


def test_dynamic_shared_memory_is_as_large_as_the_kernel_fills_it():
    report = lab.check(BLELLOCH, "exclusive-scan")
    assert report.status == "pass" and "540 bytes" in report.assumed
    assert lab.check(BLELLOCH, "exclusive-scan", scratch=128).findings[0].kind == "out-of-bounds"
    assert not lab.check(BLELLOCH.replace("AT(n - 1)", "s[n - 1]"), "exclusive-scan", scratch=135).ok


def test_a_number_that_may_not_be_the_count_is_named():
    assert any("--arg width=" in note for note in lab.check(WIDTH, "total").notes)


def test_a_count_that_must_be_a_power_of_two_is_named():
    text = """__global__ void k(float *a, int n) {
        for (int d = n / 2; d > 0; d /= 2) {
            if (threadIdx.x < d) a[threadIdx.x] += a[threadIdx.x + d];
            __syncthreads();
        }
    }"""
    assert lab.check(text, "total").findings[0].message.startswith("with a count that fills no whole block, ")
    assert lab.check(text, "total", n=128).status == "pass"


def test_a_serial_kernel_may_have_its_length_built_in():
    text = "kernel void k(global int *a, global int *r) { int v = 0; for (int i = 0; i < 300; i++) v += a[i]; *r = v; }"
    report = lab.check(text, "total")
    assert report.status == "pass" and report.coverage.sizes == {300}


def test_a_large_built_in_length_is_asked_for():
    text = built_in("for (; i < 20000; i += get_global_size(0))")
    with pytest.raises(lab.LabError, match=r"built in.*--n"):
        lab.check(text, "total")
    assert lab.check(text, "total", n=20000).status == "pass"


@pytest.mark.parametrize("access", ["*(float4 *)(out + %d) = make_float4(1, 2, 3, 4);", "v = *(float4 *)(in + %d);"])
def test_a_vector_must_be_aligned_in_cuda(access):
    text = f"__global__ void k(float *in, float *out) {{ float4 v = {{}}; {access} out[0] = v.x + in[15]; }}"
    launch = {
        "version": 1,
        "buffers": {name: {"role": role, "dtype": "float32", "shape": [16]} for name, role in
                    (("in", "input"), ("out", "in-place"))},
        "launches": [{"kernel": "k", "global_size": 1, "group_size": 1, "args": ["in", "out"]}],
    }  # fmt: skip
    assert lab.check(text % 4, launch=launch).ok
    assert "not a multiple of 16" in lab.check(text % 1, launch=launch).findings[0].message


BLOCK_SCAN = """
kernel void k(global const int *in, global int *out%s) {
    out[get_global_id(0)] = work_group_scan_inclusive_add(in[get_global_id(0)])%s;
}"""
SEGMENT = """
__global__ void k(const int *in, int *out, int size) {
    int start = blockIdx.x * blockDim.x, t = threadIdx.x, v = in[start + t];
    for (int j = t & ~(size - 1); j < t; j++) v += in[start + j];
    out[start + t] = v;
}"""


@pytest.mark.parametrize(("text", "options"), [
    (BLOCK_SCAN % ("", ""), {}),
    (BLOCK_SCAN % (", global int *before", " + before[get_group_id(0)]"), {"input": "in"}),
], ids=["each block by itself", "offsets from an earlier launch"])  # fmt: skip
def test_one_launch_of_several_fails_the_task_and_a_note_says_how_to_check_it(text, options):
    report = lab.check(text, "inclusive-scan", **options)
    (note,) = report.notes
    assert report.findings[0].kind == "missed-input" and "--task block-inclusive-scan" in note
    assert lab.check(text, "block-inclusive-scan", **options).status == "pass"


def test_a_count_that_guards_no_load_may_be_that_of_a_block():
    notes = lab.check(SEGMENT, "inclusive-scan").notes
    assert "--arg size=" in notes[0] and not any("--n" in note for note in notes)
    assert lab.check(SEGMENT, "inclusive-scan", args={"size": 64}, groups=1).status == "pass"


PAIRS = """
__global__ void k(const int *in, int *out, int n) {
    extern __shared__ int s[];
    int t = threadIdx.x, i = 2 * (blockIdx.x * blockDim.x + t);
    s[2 * t] = i < n ? in[i] : 0;
    s[2 * t + 1] = i + 1 < n ? in[i + 1] : 0;
    __syncthreads();
    if (t == 0) for (int j = 0; j < 2 * blockDim.x; j++) atomicAdd(out, s[j]);
}
void host(int *in, int *out, int n, int threads) { %s }"""


@pytest.mark.parametrize(("launches", "kinds"), [
    ("k<<<(n + 2 * threads - 1) / (2 * threads), threads, 2 * threads * sizeof(int)>>>(in, out, n);", []),
    ("dim3 b(threads); k<<<9, b, 8 * b.x>>>(in, out, n);", []),
    ("k<<<9, threads, 2 * threads>>>(in, out, n);", ["out-of-bounds"]),
    ("k<<<9, threads, 8 * n>>>(in, out, n);", ["out-of-bounds"]),
], ids=["by the block", "by a dim3", "without sizeof", "by another name"])  # fmt: skip
@pytest.mark.parametrize("options", [{}, {"dtype": "int32"}], ids=["followed", "guessed"])
def test_the_files_own_launch_gives_the_shared_memory(launches, kinds, options):
    if options and "8 * n" in launches:  # Only a launch that is followed has its bytes at each size.
        kinds = []
    report = lab.check(PAIRS % launches, "total", n=200, **options)
    assert [finding.kind for finding in report.findings][:1] == kinds, report


def test_a_launch_that_only_warms_the_device_up_gives_no_block_size():
    text = PAIRS % "k<<<1, 1, 8>>>(in, out, 1); k<<<9, 16, 128>>>(in, out, n);"
    report = lab.check(text, "total", n=200, dtype="int32")
    assert report.status == "pass" and "blocks have 16 threads" in report.assumed, report


def test_signed_inputs_may_add_up_in_an_unsigned_cell():
    text = """__global__ void k(const int *in, unsigned long long *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) atomicAdd(out, (long long)in[i]);
    }"""
    assert lab.check(text, "total", n=70).status == "pass"
    assert lab.check(text.replace("(long long)", "(unsigned)"), "total", n=70).result == "wrong"


def test_a_result_in_a_device_variable_is_not_looked_for_in_the_input():
    text = "__device__ int sum; __global__ void k(const int *in) { atomicAdd(&sum, in[threadIdx.x]); }"
    with pytest.raises(lab.LabError, match="output buffer that is called sum"):
        lab.check(text, "total")


def test_an_array_with_a_cell_for_each_warp_is_not_the_block_size_when_all_lanes_store():
    text = """__global__ void k(const int *in, int *out) {
        __shared__ int sums[32];
        sums[threadIdx.x / 32] = __reduce_add_sync(~0u, in[blockIdx.x * blockDim.x + threadIdx.x]);
        __syncthreads();
        if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
    }"""
    assert lab.check(text, "partials").findings[0].kind == "missed-input"


@pytest.mark.parametrize(("index", "is_named"), [("threadIdx.y", True), ("this_grid().thread_rank()", False)])
def test_a_second_dimension_is_named_only_if_the_kernel_has_one(index, is_named):
    text = f"using namespace cooperative_groups; __global__ void k(int *in, int *out) {{ *out += in[{index}]; }}"
    report = lab.check("#include <cooperative_groups.h>\n" + text, "total")
    assert report.findings and any("second dimension" in note for note in report.notes) == is_named


def test_a_misspelt_member_is_not_blamed_on_a_missing_header():
    text = '#include "timer.h"\n__global__ void k(int *a) { a[%s] = 1; }'
    assert "timer.h" not in lab.check(text % "threadIdx.X").findings[0].message
    assert "timer.h" in lab.check(text % "OFFSET").findings[0].message


def test_a_fault_in_a_header_names_its_line_there(tmp_path):
    (tmp_path / "next.cuh").write_text("__device__ int next(const int *p) {\n\n    return p[1];\n}")
    (tmp_path / "k.cu").write_text(
        '#include "next.cuh"\n__global__ void k(const int *in, int *out) { *out = *in + next(in); }'
    )
    (finding,) = lab.check(tmp_path / "k.cu", "total", n=1, groups=1).findings
    assert finding.line == 2 and "next.cuh, on line 3" in finding.message


@pytest.mark.parametrize("head", ["kernel void k(global int *a)", "__global__ void k(int *a)"])
def test_only_a_name_in_capitals_is_taken_for_a_macro_of_the_host(head):
    assert "-D BLOCK_SIZE=NUMBER" in lab.check(head + " { a[0] = BLOCK_SIZE; }").findings[0].message
    assert "-D" not in lab.check(head + " { a[0] = block_size; }").findings[0].message


@pytest.mark.parametrize("head", ["kernel void k(global T *a, int n)", "__global__ void k(T *a, int n)"])
def test_a_file_that_lacks_only_its_hosts_macros_is_incomplete(head):
    text = head + " { T sum = 0; for (int j = 0; j < J; j++) sum = OP(sum, a[j]); if (n < 0) a[0] = sum; }"
    (finding,) = (report := lab.check(text)).findings
    assert report.outcome == "incomplete" and not report.hazards
    assert "-D T=TYPE -D J=NUMBER -D 'OP(...)=EXPRESSION'" in finding.message
    assert lab.check(text, defines={"T": "int", "J": 4, "OP(a,b)": "a+b"}).outcome != "incomplete"


@pytest.mark.parametrize("head", ["kernel void k(global int *a, int n)", "__global__ void k(int *a, int n)"])
@pytest.mark.parametrize("body", ["a[0] = BLOCK_SZIE;", "a[0] = N;", "a[0] = INT_MAXX;", "a[0] = TILE; a[1] = m;"])
def test_a_slip_stays_a_compile_error(head, body):
    report = lab.check(f"#define BLOCK_SIZE 64\n{head} {{ {body} }}")
    assert [finding.kind for finding in report.findings] == ["compile-error"]

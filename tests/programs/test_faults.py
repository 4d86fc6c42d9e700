"""A fault of the host gets its line, its cause and a remedy."""

import signal

import pytest

from tests.programs.running import marked_line, program, run

MANAGED = "cudaMallocManaged(&x, BYTES); cudaMallocManaged(&total, 4); for (int i = 0; i < N; i++) x[i] = i;\n"
STREAM = "cudaDeviceSynchronize(); cudaStream_t s; cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);\n"
SUM = "add<<<2, 64>>>(x, total, N); show();"

FAULTS = {
    "an allocation in elements": (
        "count(); cudaMalloc(&x, N); // here\ncudaMemcpy(x, h, BYTES, IN);",
        "out-of-bounds", "multiply it by sizeof",
    ),
    "an allocation and its copy in elements": (
        f"prepare();\ncudaMalloc(&x, N); // here\ncudaMemcpy(x, h, N, IN);\n{SUM}", "out-of-bounds", "sizeof",
    ),
    "a malloc in elements": (
        "prepare();\nint *p = (int *)malloc(N); // here\ncudaMemcpy(x, p, BYTES, IN);",
        "out-of-bounds", "Malloc counts bytes",
    ),
    "a fill in elements": (
        "cudaMalloc(&x, BYTES);\ncudaMemset(x, 0, N); // here\ntwice<<<2, 64>>>(x); cudaMemcpy(h, x, BYTES, OUT);",
        "uninitialised-read", "Its count is in bytes",
    ),
    "a total that is never cleared": (
        f"prepare();\ncudaMalloc(&total, 4); // here\n{SUM}", "uninitialised-read", "total is allocated here",
    ),
    "a managed total that is never set": (
        f"{MANAGED[:-1]} // here\nadd<<<2, 64>>>(x, total, N); cudaDeviceSynchronize();\nprintf(\"%d\", *total);",
        "uninitialised-read", "never cleared",
    ),
    "a copy that leaves out the last": (
        f"prepare(); cudaMalloc(&x, BYTES);\ncudaMemcpy(x, h, BYTES - 4, IN); // here\n{SUM}",
        "uninitialised-read", "only 508 of the 512 bytes",
    ),
    "a host pointer in a launch": (
        "prepare();\nadd<<<2, 64>>>(h, total, N); // here\nshow();", "invalid-access", "the host's memory",
    ),
    "a device pointer on the host": (
        'prepare(); add<<<2, 64>>>(x, total, N);\nprintf("%d", *total); // here',
        "invalid-access", "memory of the device",
    ),
    "a device pointer in the C library": (
        "prepare();\nmemcpy(x, h, BYTES); // here", "invalid-access", "uses x, which is memory of the device",
    ),
    "a copy in the wrong direction": (
        "prepare();\ncudaMemcpy(&result, total, 4, IN); // here", "invalid-access", "never asks",
    ),
    "an error that is stored and never read": (
        "prepare();\ncudaError_t e = cudaMemcpy(h, x, BYTES + 4, OUT); // here", "out-of-bounds", "never asks",
    ),
    "an error that ends the program": (
        "prepare();\nif (cudaMemcpy(h, x + 1, BYTES, OUT)) return 1; // here", "out-of-bounds", "bytes 4 to 515",
    ),
    "an empty grid": ("prepare();\nadd<<<N / 256, 256>>>(x, total, N); // here\nshow();", "invalid-launch", "0 blocks"),
    "too much shared memory": ("prepare();\ntree<<<1, N, 60000>>>(x, total); // here", "invalid-launch", "opt in"),
    "no dynamic shared memory": (
        "prepare();\ntree<<<1, N>>>(x, total); // here\nshow();", "out-of-bounds", "128 * 4 = 512",
    ),
    "dynamic shared memory in elements": (
        "prepare();\ntree<<<1, N, N>>>(x, total); // here\nshow();", "out-of-bounds", "gives 128 bytes",
    ),
    "a managed input that changes under its kernel": (
        f"{MANAGED}*total = 0; add<<<2, 64>>>(x, total, N);\nx[5] = 0; // here\ncudaDeviceSynchronize();",
        "race", "x[5]",
    ),
    "a copy that does not wait": (
        f"prepare(); {STREAM}add<<<2, 64, 0, s>>>(x, total, N);\ncudaMemcpy(&result, total, 4, OUT); // here",
        "race", "different streams",
    ),
    "pinned memory before its copy has ended": (
        "prepare(); int *p; cudaMallocHost(&p, BYTES); cudaMemcpyAsync(p, x, BYTES, OUT);\nresult = p[3]; // here",
        "race", "cudaDeviceSynchronize",
    ),
    "a launch after free": (
        "prepare(); cudaFree(x);\nadd<<<2, 64>>>(x, total, N); // here\nshow();",
        "invalid-access", "x was freed on line",
    ),
    "a copy after free": ("prepare(); cudaFree(x);\ncudaMemcpy(h, x, BYTES, OUT); // here", "invalid-access", "freed"),
    "managed memory after free": (f"{MANAGED}cudaFree(x);\nresult = x[0]; // here", "invalid-access", "was freed"),
    "a second free": ("prepare(); cudaFree(x);\ncudaFree(x); // here", "invalid-access", "Free memory once"),
    "a value in place of its address": (
        "prepare(); result = 8;\ncudaMemcpy((void *)(size_t)result, total, 4, OUT); // here", "out-of-bounds", "with &",
    ),
    "a null pointer": ("int *p = nullptr;\nresult = p[argc]; // here", "out-of-bounds", "null pointer"),
    "a division by 0": ("result = N / (argc - 1); // here", "invalid-access", "by 0"),
    "an assertion of the host": ("assert(argc == 5); // here", "failed-assertion", "aborts"),
    "an array that is too large for the stack": (
        "int big[1 << 25];\nmemset(big, argc, 64); // here", "out-of-bounds", "stack is full",
    ),
}  # fmt: skip

UNMEANT = {
    "a result that is copied in elements": (
        "prepare(); twice<<<2, 64>>>(x);\ncudaMemcpy(h, x, N, OUT); // here", "multiply the number of elements",
    ),
    "ones by cudaMemset": (f"prepare();\ncudaMemset(x, 1, BYTES); // here\n{SUM}", "16,843,009"),
    "a half by cudaMemset": (f"prepare();\ncudaMemset(total, 0.5f, 4); // here\n{SUM}", "sets bytes"),
    "a count that is too small": (
        "prepare();\nadd<<<2, 64>>>(x, total, N - 3); // here\nshow();", "no kernel reads x[125..127]",
    ),
    "a result from the wrong buffer": (
        f"prepare(); {SUM} int *other; cudaMalloc(&other, 4);\ncudaMemcpy(h, other, 4, OUT); // here", "from other",
    ),
    "a result that stays on the device": ("prepare();\nadd<<<2, 64>>>(x, total, N); // here", "nobody reads"),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_the_host_gets_its_line(name):
    body, kind, words = FAULTS[name]
    report, _ = run(text := program(body))
    first = report.findings[0]
    assert (first.kind, first.line, report.outcome) == (kind, marked_line(text), "finding"), report
    assert words in first.message


@pytest.mark.parametrize("name", UNMEANT)
def test_what_is_surely_not_meant_gets_a_note(name):
    body, words = UNMEANT[name]
    report, _ = run(text := program(body))
    ((place, note),) = report.unmeant.items()
    assert report.ok and place.line == marked_line(text) and words in note
    assert "1 note" in report.summary


def test_a_crash_keeps_the_findings_and_the_output_before_it():
    racy = "__global__ void racy(int *x) { x[0] += threadIdx.x; }"
    report, printed = run(program('prepare(); racy<<<1, 64>>>(x); puts("launched");\n*(volatile int *)0 = 1;', racy))
    assert [finding.kind for finding in report.findings] == ["race", "out-of-bounds"]
    assert (printed, report.exit_status) == ("launched\n", -signal.SIGSEGV)


def test_a_kernel_that_cannot_end_stops_the_program():
    endless = "__global__ void wait(volatile int *flag) { while (!*flag); }"
    report, printed = run(program('prepare(); puts("before"); wait<<<1, 1>>>(total); puts("after");', endless))
    assert (report.outcome, report.exit_status, printed) == ("finding", None, "before\n")


def test_a_kernel_that_the_lab_cannot_run_is_incomplete():
    ptx = '__global__ void lane(int *x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }'
    report, printed = run(program("prepare(); lane<<<1, 1>>>(total); show();", ptx))
    assert (report.outcome, printed) == ("incomplete", "") and "inline PTX" in report.summary


def test_what_a_kernel_prints_needs_a_wait():
    hello = '__global__ void hello(int k) { printf("%d.%d ", k, threadIdx.x); }'
    body = 'hello<<<1, 2>>>(1); printf("host "); cudaDeviceSynchronize();\nhello<<<1, 2>>>(2); // here'
    report, printed = run(text := program(body, hello))
    assert printed == "host 1.0 1.1 " and [place.line for place in report.unmeant] == [marked_line(text)]


def test_a_hazard_of_a_kernel_comes_with_a_repair_that_was_tried(repairs):
    racy = """__global__ void reverse(int *x) {
        __shared__ int s[64];
        s[threadIdx.x] = x[threadIdx.x];
        x[threadIdx.x] = s[63 - threadIdx.x];
    }"""
    (finding,) = run(program("prepare(); reverse<<<1, 64>>>(x); cudaMemcpy(h, x, 256, OUT);", racy))[0].findings
    assert finding.kind == "race" and "+        __syncthreads();" in str(finding)


@pytest.mark.parametrize(("launch", "has_note"), [("<<<1, N>>>(x, y, 0)", False), ("<<<1, N - 1>>>(x, y, 1)", True)])
def test_only_an_exclusive_scan_need_not_read_its_last_input(launch, has_note):
    scan = """__global__ void scan(const int *x, int *y, int own) {
        y[threadIdx.x] = 0;
        for (int k = 0; k < threadIdx.x + own; k++) y[threadIdx.x] += x[k];
    }"""
    body = f"prepare(); int *y; cudaMalloc(&y, BYTES); scan{launch}; cudaMemcpy(h, y, BYTES - 4, OUT);"
    report, _ = run(program(body, scan))
    assert report.ok and ["no kernel reads x[127]" in note for note in report.unmeant.values()] == [True] * has_note


def test_what_an_output_held_before_need_not_be_read():
    body = "prepare(); cudaMalloc(&total, BYTES); cudaMemcpy(total, h, BYTES, IN); tree<<<2, 64, 256>>>(x, total);"
    report, _ = run(program(body + "show();"))
    assert report.ok and not report.unmeant

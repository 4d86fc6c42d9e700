"""Right programs run with their own results, and with no finding and no note on their code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lab.cli import main
from lab.errors import LabError
from tests.programs.running import KERNELS, program, run

RIGHT = {
    "pointers into a buffer": (
        "prepare(); add<<<1, 64>>>(x + 64, total, 64); show(); add<<<1, 64>>>(x, total, 64); show();",
        "", "6176\n8256\n",
    ),
    "a block of the heap that grows": (
        "int *p = (int *)malloc(4); p = (int *)realloc(p, BYTES); prepare(); cudaMemcpy(p, x, BYTES, OUT); free(p);"
        "add<<<2, 64>>>(x, total, N); show();", "", "8256\n",
    ),
    "one buffer for two parameters": (
        "prepare(); cudaMemset(x, 0, 4); add<<<2, 64>>>(x + 1, x, N - 1); cudaMemcpy(total, x, 4, cudaMemcpyDefault);"
        "show();", "", "8255\n",
    ),
    "pitched memory": (
        """count(); size_t pitch; cudaMallocPitch(&x, &pitch, 16 * 4, 8); cudaMemcpy2D(x, pitch, h, 64, 64, 8, IN);
        rows<<<8, 16>>>(x, pitch); cudaMemcpy2D(h, 64, x, pitch, 64, 8, OUT);
        printf("%zu %d %d", pitch, h[0], h[127]);""",
        "__global__ void rows(int *x, size_t pitch)"
        "{ ((int *)((char *)x + blockIdx.x * pitch))[threadIdx.x] += blockIdx.x; }",
        "512 1 135",
    ),
    "three dimensions": (
        """prepare(); cudaPitchedPtr p; const cudaExtent e = make_cudaExtent(8 * 4, 4, 4); cudaMalloc3D(&p, e);
        cudaMemcpy3DParms c = {0}; c.srcPtr = make_cudaPitchedPtr(h, 32, 8, 4); c.dstPtr = p; c.extent = e;
        c.kind = IN; cudaMemcpy3D(&c); cube<<<dim3(1, 4, 4), 8>>>(p, total); add<<<2, 64>>>(x, total, N); show();""",
        """__global__ void cube(cudaPitchedPtr p, int *total) {
            char *row = (char *)p.ptr + (blockIdx.z * p.ysize + blockIdx.y) * p.pitch;
            atomicAdd(total, ((int *)row)[threadIdx.x]);
        }""",
        "16512\n",
    ),
    "pointers in structs and in the device's memory": (
        """prepare(); Span spans[] = {{x, 100}, {x + 100, 28}}, *d; cudaMalloc(&d, sizeof spans);
        cudaMemcpy(d, spans, sizeof spans, IN); eat<<<2, 1>>>(d, {total, 1}); show();
        cudaMemcpy(spans, d, sizeof spans, OUT); printf("%td", spans[0].at - x);""",
        """struct Span { int *at; int n; };
        __global__ void eat(Span *spans, Span out) {
            for (Span &s = spans[blockIdx.x]; s.n; s.n--) atomicAdd(out.at, *s.at++);
        }""",
        "8256\n100",
    ),
    "symbols": (
        """const int w[] = {2, 3}; cudaMemcpyToSymbol(weights, w, sizeof w); cudaMemcpyFromSymbol(&result, sum, 4);
        printf("%d ", result); weigh<<<1, 2>>>(); weigh<<<1, 2>>>(); cudaMemcpyFromSymbol(&result, sum, 4);
        printf("%d %d ", result, calls); cudaGetSymbolAddress((void **)&total, sum); twice<<<1, 1>>>(total); show();""",
        """__constant__ int weights[2]; namespace own { static __device__ int sum = 7; } using own::sum;
        __device__ __managed__ int calls = 10;
        __global__ void weigh() { atomicAdd(&sum, weights[threadIdx.x]); atomicAdd(&calls, 1); }""",
        "7 17 14 34\n",
    ),
    "streams, events and pinned memory": (
        """int *p; cudaMallocHost(&p, BYTES); cudaMalloc(&x, BYTES); for (int i = 0; i < N; i++) p[i] = i;
        cudaStream_t s[2]; cudaEvent_t done; cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
        for (int k = 0; k < 2; k++) {
            cudaStreamCreateWithFlags(&s[k], cudaStreamNonBlocking);
            cudaMemcpyAsync(x + 64 * k, p + 64 * k, BYTES / 2, IN, s[k]); twice<<<1, 64, 0, s[k]>>>(x + 64 * k);
        }
        cudaEventRecord(done, s[1]); cudaStreamWaitEvent(s[0], done); cudaMemcpyAsync(p, x, BYTES, OUT, s[0]);
        cudaStreamSynchronize(s[0]); printf("%d", p[127]); cudaFreeHost(p);""",
        "", "254",
    ),
    "the default stream waits for a blocking one": (
        "prepare(); cudaStream_t s; cudaStreamCreate(&s); add<<<2, 64, 0, s>>>(x, total, N); show();", "", "8256\n",
    ),
    "managed memory that host and kernel use apart": (
        """cudaMallocManaged(&x, BYTES); for (int i = 0; i < 64; i++) x[i] = i; twice<<<1, 64>>>(x);
        for (int i = 64; i < N; i++) x[i] = i; cudaDeviceSynchronize(); twice<<<2, 64>>>(x); cudaDeviceSynchronize();
        printf("%d %d", x[63], x[127]);""",
        "", "252 254",
    ),
    "managed memory in a file": (
        """const int n = 1 << 13; cudaMallocManaged(&x, 4 * n); for (int i = 0; i < n; i++) x[i] = i;
        twice<<<n / 256, 256>>>(x); cudaDeviceSynchronize(); FILE *f = fopen("x", "w+b"); fwrite(x, 4, n, f);
        twice<<<n / 256, 256>>>(x); cudaDeviceSynchronize(); rewind(f); printf("%zu", fread(x, 4, n, f));
        printf(" %d", x[n - 1]);""",
        "", "8192 16382",
    ),
    "templates and spaced brackets": (
        "prepare(); own::scale<int, 3> << <2, 64 >> >(x); add<<<2, 64>>>(x, total, N); show();",
        "namespace own { template <class T, unsigned BY> __global__ void scale(T *x)"
        "{ x[blockIdx.x * 64 + threadIdx.x] *= BY; } }",
        "24768\n",
    ),
    "a launch that is tried anew": (
        """prepare(); int threads = 2048;
        do add<<<1, threads>>>(x, total, N), threads /= 2; while (cudaGetLastError() != cudaSuccess); show();""",
        "", "8256\n",
    ),
    "more shared memory after opting in": (
        "prepare(); cudaFuncSetAttribute(tree, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);"
        "tree<<<1, N, 60000>>>(x, total); show();", "", "8256\n",
    ),
    "a sync of the grid": (
        "prepare(); void *args[] = {&x, &total}; cudaLaunchCooperativeKernel((void *)both, 2, 64, args); show();",
        """#include <cooperative_groups.h>
        __global__ void both(int *x, int *total) {
            const auto grid = cooperative_groups::this_grid();
            x[grid.thread_rank()]++; grid.sync(); atomicAdd(total, x[N - 1 - grid.thread_rank()]);
        }""",
        "8384\n",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_prints_its_result(name):
    body, more, expected = RIGHT[name]
    report, printed = run(program(body, more))
    assert (printed, report.findings, report.unmeant, report.exit_status) == (expected, [], {}, 0)


def test_errors_have_the_codes_of_cuda_and_only_a_crash_sticks():
    body = """prepare(); add<<<1, 2048>>>(x, total, N);
    say(cudaDeviceSynchronize()); say(cudaPeekAtLastError()); say(cudaGetLastError()); say(cudaGetLastError());
    say(cudaMalloc(&total, 1ull << 40)); say(cudaFree(h)); say(cudaSetDevice(1)); say(cudaGetLastError());
    add<<<1, 1>>>(x, total, N); say(cudaGetLastError()); say(cudaDeviceSynchronize());
    say(cudaGetLastError()); say(cudaGetLastError()); say(cudaMalloc(&x, 4));
    puts(cudaGetErrorString(cudaGetLastError()));"""
    report, printed = run(program(body, 'void say(cudaError_t error) { printf("%d ", error); }'))
    assert printed == "0 9 9 0 2 1 101 101 0 700 700 700 700 an illegal memory access was encountered\n"
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]


def test_the_named_gpu_gives_the_properties_and_the_times():
    body = """cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); cudaEvent_t a, b;
    cudaEventCreate(&a); cudaEventCreate(&b);
    prepare(); cudaEventRecord(a); add<<<2, 64>>>(x, total, N); cudaEventRecord(b); float ms;
    printf("%d ", cudaEventElapsedTime(&ms, a, b)); cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); show();
    printf("%s %d.%d %d %.9f", p.name, p.major, p.minor, p.multiProcessorCount, ms);"""
    report, printed = run(program(body), gpu="A100")
    (launch,) = (step for step in report.timeline.steps if step.kind == "launch")
    text, _, milliseconds = printed.rpartition(" ")
    assert text == "600 8256\nA100 (simulated) 8.0 108"
    assert float(milliseconds) == pytest.approx(1000 * launch.seconds, rel=1e-5)
    assert "Estimate for the A100: launch 1, add<<<2, 64>>>" in str(report) and "bound by" in str(report)
    assert any("estimates for the A100" in note for note in report.notes)
    with pytest.raises(LabError, match="runs no CUDA"):
        run(program(""), gpu="MI100")


def test_each_read_says_what_it_holds():
    body = """prepare(); int *partials; cudaMalloc(&partials, 8); tree<<<2, 64, 256>>>(x, partials);
    cudaMemcpy(h, partials, 8, OUT);
    add<<<1, 1>>>(partials, total, 1); show();"""
    partials, total = run(program(body))[0].origins
    assert "element 1 is the sum of x[64..127]" in partials and "x[0..127], of 128" in partials
    assert total.endswith("total[0]: the sum of x[0..63], of 128.")


def test_a_repeated_launch_is_run_anew_whenever_its_memory_differs():
    body = (
        "prepare(); for (int k = 0; k < 6; k++) { if (k < 4) cudaMemset(total, 0, 4); if (k == 3) twice<<<2, 64>>>(x);"
    )
    report, printed = run(program(body + "add<<<2, 64>>>(x, total, N); show(); }"))
    assert printed.split() == ["8256"] * 3 + ["16512", "33024", "49536"]
    assert report.ok and report.coverage.whole == 7


def test_the_command_takes_several_files_options_and_arguments(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/parts.h").write_text('int sum();\nextern "C" int status(const char *);\n')
    (tmp_path / "sum.cu").write_text(
        KERNELS + "int sum() { prepare(); add<<<2, 64>>>(x, total, N); show(); return result; }"
    )
    (tmp_path / "status.c").write_text("#include <stdlib.h>\nint status(const char *text) { return atoi(text); }")
    (tmp_path / "main.cpp").write_text(
        '#include <iostream>\n#include "parts.h"\nint main(int, char **argv) { int more; std::cin >> more;'
        "const int all = sum() * FACTOR + more; std::cout << all << argv[2]; return status(argv[1]); }"
    )
    words = "--json r.json -I include sum.cu main.cpp -D FACTOR=2 status.c -- 7 --json"
    done = subprocess.run(
        [sys.executable, "-m", "lab", "watch", *words.split()], cwd=tmp_path, input="5", capture_output=True, text=True
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert (done.stdout, done.returncode) == ("8256\n16517--json", 7)
    assert (report["ok"], report["launches"], report["exit_status"]) == (True, 1, 7)
    assert "No findings" in done.stderr


def test_the_program_of_the_readme_gives_what_it_shows(tmp_path, capfd):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    (path := tmp_path / "sum.cu").write_text(re.search(r"```cuda\n(.*?)```", readme, re.DOTALL)[1])
    assert main(["watch", str(path)]) == 0
    shown, said = re.search(r"\$ lab watch sum.cu\n(.*?)```", readme, re.DOTALL)[1], "".join(capfd.readouterr())
    assert all(line.removesuffix(" ...") in said for line in shown.splitlines()), said


@pytest.mark.parametrize("volatile", ["volatile", ""])
def test_a_ticket_that_the_host_cleared_hands_partial_sums_over(volatile):
    last = f"""__global__ void last({volatile} int *x, int *ticket) {{
        x[blockIdx.x] += 1; __threadfence();
        if (atomicAdd(ticket, 1) == gridDim.x - 1) x[N - 1] = x[0] + x[1] + x[2];
    }}"""
    report, _ = run(program("prepare(); last<<<3, 1>>>(x, total); show();", last))
    assert [finding.kind for finding in report.findings] == ([] if volatile else ["race"])
    assert volatile or "The acquire is missing" in report.findings[0].message

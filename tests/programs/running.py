"""Runs a small CUDA program that a test has written."""

import subprocess
import tempfile
from pathlib import Path

from lab.hosts.native.running import run_program

KERNELS = """
__global__ void add(const int *x, int *total, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(total, x[i]);
}
__global__ void tree(const int *x, int *partials) {
    extern __shared__ int s[];
    s[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) s[threadIdx.x] += s[threadIdx.x + half];
    }
    if (threadIdx.x == 0) partials[blockIdx.x] = s[0];
}
__global__ void twice(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
const int N = 128, BYTES = N * sizeof(int);
const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
int h[N], result, *x, *total;
void count() { for (int i = 0; i < N; i++) h[i] = i + 1; }
void prepare() {
    count();
    cudaMalloc(&x, BYTES); cudaMemcpy(x, h, BYTES, IN);
    cudaMalloc(&total, 4); cudaMemset(total, 0, 4);
}
void show() { cudaMemcpy(&result, total, 4, OUT); printf("%d\\n", result); }
"""


def program(body, more=""):
    return f"{KERNELS}{more}\nint main(int argc, char **argv) {{\n{body}\n}}\n"


def run(text, *arguments, **options):
    """The report, and what the program printed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        (path := Path(folder, "sum.cu")).write_text(text)
        report = run_program([path], arguments, stdout=output, stderr=subprocess.DEVNULL, cwd=folder, **options)
        output.seek(0)
        return report, output.read()


def marked_line(text):
    return next(number for number, line in enumerate(text.split("\n"), 1) if line.endswith("// here"))

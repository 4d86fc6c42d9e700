// Uses the headers that courses hand out, and has none of them. test_headers.py has what it must print.
#include "../common/book.h"
#include "gputimer.h"
#include "solve.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <helper_cuda.h>
#include <helper_functions.h>
#include <helper_math.h>
#include <nvtx3/nvToolsExt.h>
#include <omp.h>
#include <wb.h>

__device__ __managed__ float total;
__global__ void scale(float *x, half by, float &sum) {
    float3 v = 2 * make_float3(x[threadIdx.x]);
    v += make_float3(0, 1, 2);
    x[threadIdx.x] = dot(v, make_float3(1, 0, 0)) * __half2float(by) * length(make_float2(0, 1));
    atomicAdd(&sum, v.z);
}

int main(int argc, char **argv) {
    wbArg_t args = wbArg_read(argc, argv);
    int n;
    float *x = (float *)wbImport(wbArg_getInputFile(args, 0), &n), *d;
    wbLog(TRACE, "n is ", n, ", and x[0] is ", x[0]);
    StopWatchInterface *watch;
    GpuTimer timer;
    const double start = omp_get_wtime();
    sdkCreateTimer(&watch), sdkStartTimer(&watch), timer.Start(), nvtxRangePushA("scale");
    HANDLE_ERROR(cudaMalloc(&d, n * sizeof *d));
    checkCudaErrors(cudaMemcpy(d, x, n * sizeof *d, cudaMemcpyHostToDevice));
    scale<<<1, n>>>(d, __float2half(1.25f) + half(0.25), total);
    getLastCudaError("scale");
    cudaMemcpy(x, d, n * sizeof *d, cudaMemcpyDeviceToHost);
    nvtxRangePop(), timer.Stop(), sdkStopTimer(&watch);
    wbSolution(args, x, n);
    x[1] += 1, wbSolution(args, x, n);
    const char *words[] = {"", "--size=12", "-quiet"};
    printf("%d %d %d\n", getCmdLineArgumentInt(3, words, "size"), checkCmdLineFlag(3, words, "quiet"), checkCmdLineFlag(3, words, "q"));
    printf("%d %g %g\n", timer.Elapsed() > 0 && sdkGetTimerValue(&watch) > 0 && omp_get_wtime() > start, total,
           __bfloat162float(__float2bfloat16(259)));
}

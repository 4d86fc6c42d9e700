#include <algorithm>
#include <cuda_runtime.h>

template <int THREADS> __global__ void add_up(const int *__restrict__ from, int *to, int count)
{
    __shared__ int of_warps[THREADS / 32];
    int sum = 0;
    for (int k = blockIdx.x * THREADS + threadIdx.x; k < count; k += gridDim.x * THREADS) sum += from[k];
    for (int gap = 16; gap; gap >>= 1) sum += __shfl_down_sync(~0u, sum, gap);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++) sum += of_warps[warp];
        to[blockIdx.x] = sum;
    }
}

extern "C" void solve(const int *in, int *total, int n)
{
    const dim3 grid(std::min((n + 511) / 512, 64));
    int *partials = nullptr;
    if (cudaMalloc((void **)&partials, sizeof(int) * grid.x) != cudaSuccess) return;
    cudaMemset(total, 0, sizeof(int));
    add_up<128><<<grid, 128>>>(in, partials, n);
    add_up<64><<<1, 64>>>(partials, total, grid.x);
    cudaDeviceSynchronize();
    cudaFree(partials);
}

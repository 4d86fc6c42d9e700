// The last thread takes what is left over, and a block's counts meet in shared memory.
__global__ void count_above(const int *readings, int *count, int n, int limit)
{
    __shared__ int counts[1024];
    const int threads = gridDim.x * blockDim.x, t = blockIdx.x * blockDim.x + threadIdx.x, chunk = n / threads;
    int mine = 0;
    for (int i = t * chunk; i < (t == threads - 1 ? n : (t + 1) * chunk); i++) mine += readings[i] > limit;
    counts[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int k = 1; k < blockDim.x; k++) mine += counts[k];
        atomicAdd(count, mine);
    }
}

__global__ void pass(const int *from, int *to, int count)
{
    extern __shared__ int cells[];
    const int me = threadIdx.x, at = blockIdx.x * blockDim.x + me;
    cells[me] = at < count ? from[at] : 0;
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        if (me % (2 * gap) == 0) cells[me] += cells[me + gap];
    }
    if (me == 0) to[blockIdx.x] = cells[0];
}

void solve(const int *in, int *total, int n)
{
    if (n == 1) {
        cudaMemcpy(total, in, sizeof(int), cudaMemcpyDeviceToDevice);
        return;
    }
    const int blocks = (n - 1) / 64 + 1;
    int *fewer;
    cudaMalloc(&fewer, blocks * sizeof *fewer);
    pass<<<blocks, 64, 64 * sizeof(int)>>>(in, fewer, n);
    solve(fewer, total, blocks);
    cudaFree(fewer);
}

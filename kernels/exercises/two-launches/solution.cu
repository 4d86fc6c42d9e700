#define BLOCK_SIZE 256

// partials[b] is the sum of the values of block b.
__global__ void block_sums(const int *in, int *partials, int n)
{
    __shared__ int sums[BLOCK_SIZE];

    sums[threadIdx.x] = 0;
    for (int i = blockIdx.x * BLOCK_SIZE + threadIdx.x; i < n; i += gridDim.x * BLOCK_SIZE)
        sums[threadIdx.x] += in[i];
    for (int stride = BLOCK_SIZE / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            sums[threadIdx.x] += sums[threadIdx.x + stride];
    }

    if (threadIdx.x == 0)
        partials[blockIdx.x] = sums[0];
}

// in and total point to memory of the device.
void solve(const int *in, int *total, int n)
{
    const int blocks = (n + BLOCK_SIZE - 1) / BLOCK_SIZE;
    int *partials;
    cudaMalloc(&partials, blocks * sizeof(int));
    block_sums<<<blocks, BLOCK_SIZE>>>(in, partials, n);
    block_sums<<<1, BLOCK_SIZE>>>(partials, total, blocks);
    cudaFree(partials);
}

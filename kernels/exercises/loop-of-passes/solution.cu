#define BLOCK_SIZE 256

// partials[b] is the sum of the values of block b.
__global__ void block_sums(const int *in, int *partials, int n)
{
    __shared__ int sums[BLOCK_SIZE];
    const int i = blockIdx.x * BLOCK_SIZE + threadIdx.x;

    sums[threadIdx.x] = i < n ? in[i] : 0;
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
    int *next, *spare;
    cudaMalloc(&next, n * sizeof(int));
    cudaMalloc(&spare, n * sizeof(int));
    while (n > BLOCK_SIZE) {
        const int blocks = (n + BLOCK_SIZE - 1) / BLOCK_SIZE;
        block_sums<<<blocks, BLOCK_SIZE>>>(in, next, n);
        int *written = next;
        in = written, next = spare, spare = written, n = blocks;
    }
    block_sums<<<1, BLOCK_SIZE>>>(in, total, n);
    cudaFree(next);
    cudaFree(spare);
}

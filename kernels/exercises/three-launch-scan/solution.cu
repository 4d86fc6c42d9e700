#define BLOCK_SIZE 512

// Scans the values of each block, and writes the block's total to totals[blockIdx.x].
__global__ void scan_tiles(const int *in, int *out, int *totals, int n)
{
    __shared__ int sums[BLOCK_SIZE];
    const int tid = threadIdx.x, i = blockIdx.x * BLOCK_SIZE + tid;

    int sum = i < n ? in[i] : 0;
    for (int gap = 1; gap < BLOCK_SIZE; gap *= 2) {
        sums[tid] = sum;
        __syncthreads();
        if (tid >= gap)
            sum += sums[tid - gap];
        __syncthreads();
    }

    if (i < n)
        out[i] = sum;
    if (tid == BLOCK_SIZE - 1)
        totals[blockIdx.x] = sum;
}

// Adds what the blocks before it hold to each value of a block.
__global__ void add_offsets(int *out, const int *scanned_totals, int n)
{
    const int i = blockIdx.x * BLOCK_SIZE + threadIdx.x;
    if (blockIdx.x > 0 && i < n)
        out[i] += scanned_totals[blockIdx.x - 1];
}

// in and out point to memory of the device.
void solve(const int *in, int *out, int n)
{
    const int blocks = (n + BLOCK_SIZE - 1) / BLOCK_SIZE;
    int *totals;
    cudaMalloc(&totals, (blocks + 1) * sizeof(int));
    scan_tiles<<<blocks, BLOCK_SIZE>>>(in, out, totals, n);
    scan_tiles<<<1, BLOCK_SIZE>>>(totals, totals, totals + blocks, blocks);
    add_offsets<<<blocks, BLOCK_SIZE>>>(out, totals, n);
    cudaFree(totals);
}

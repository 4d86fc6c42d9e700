#define BLOCK_SIZE 256

// Scans the values of each block, and writes the block's total to totals[blockIdx.x].
__global__ void scan_tiles(const int *in, int *out, int *totals, int n)
{
    // Your code goes here.
}

// Adds what the blocks before it hold to each value of a block.
__global__ void add_offsets(int *out, const int *scanned_totals, int n)
{
    // Your code goes here.
}

// in and out point to memory of the device.
void solve(const int *in, int *out, int n)
{
    // Your code goes here.
}

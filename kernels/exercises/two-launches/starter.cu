#define BLOCK_SIZE 256

// partials[b] is the sum of the values of block b.
__global__ void block_sums(const int *in, int *partials, int n)
{
    // Your code goes here.
}

// in and total point to memory of the device.
void solve(const int *in, int *total, int n)
{
    // Your code goes here.
}

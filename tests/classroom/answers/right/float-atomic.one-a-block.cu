// One thread of each block adds the block's sum. It reads the cell by adding 0, and backs off when it loses.
#define LARGEST_BLOCK 256
__global__ void weighted_sum(const float *weights, const float *values, float *total, int n)
{
    __shared__ float terms[LARGEST_BLOCK];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    terms[threadIdx.x] = i < n ? weights[i] * values[i] : 0.0f;
    __syncthreads();
    if (threadIdx.x > 0) return;
    float sum = 0;
    for (int k = 0; k < blockDim.x; k++) sum += terms[k];
    for (int pause = 1;; pause = min(2 * pause, 16)) {
        const float old = atomicAdd(total, 0.0f);
        const unsigned bits = __float_as_uint(old);
        if (atomicCAS((unsigned *)total, bits, __float_as_uint(old + sum)) == bits) return;
        for (int k = 0; k < pause; k++) {}
    }
}

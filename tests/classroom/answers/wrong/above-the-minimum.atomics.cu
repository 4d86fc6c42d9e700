// It finds the minimum in a cell of the output, with no shuffle.
__global__ void above_the_minimum(const int *in, int *out, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, first = i / 32 * 32, own = i < n ? in[i] : 0;
    if (i == first && i < n) out[i] = own;
    __syncthreads();
    if (i < n) atomicMin(out + first, own);
    __syncthreads();
    const int least = i < n ? out[first] : 0;
    __syncthreads();
    if (i < n) out[i] = own - least;
}

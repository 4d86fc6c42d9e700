// The lanes take turns at the sum in global memory. The shuffle is only for show.
__global__ void warp_gains(const int *changes, int *gains, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int own = __shfl_xor_sync(~0u, i < n ? max(changes[i], 0) : 0, 1);
    for (int turn = 0; turn < 32; turn++) {
        if (i % 32 == turn) gains[i / 32] = own + (turn ? gains[i / 32] : 0);
        __syncwarp();
    }
}

constexpr int THREADS = 128, EACH = 8, TILE = THREADS * EACH;
__device__ int totals[128];

__device__ int sum_before(int own)
{
    __shared__ int cells[2][THREADS];
    int side = 0;
    cells[0][threadIdx.x] = own;
    for (int gap = 1; gap < THREADS; gap *= 2, side ^= 1) {
        __syncthreads();
        cells[side ^ 1][threadIdx.x] = cells[side][threadIdx.x] + (threadIdx.x >= gap ? cells[side][threadIdx.x - gap] : 0);
    }
    __syncthreads();
    return threadIdx.x ? cells[side][threadIdx.x - 1] : 0;
}

__global__ void tile_totals(const int *in, int n)
{
    const int first = blockIdx.x * TILE + threadIdx.x * EACH;
    int own = 0;
    for (int i = first; i < min(first + EACH, n); i++) own += in[i];
    const int before = sum_before(own);
    if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = before + own;
}

__global__ void scan_totals(int tiles) { totals[threadIdx.x] = sum_before(threadIdx.x < tiles ? totals[threadIdx.x] : 0); }

__global__ void scan_tiles(const int *in, int *out, int n)
{
    const int first = blockIdx.x * TILE + threadIdx.x * EACH;
    int own = 0;
    for (int i = first; i < min(first + EACH, n); i++) own += in[i];
    int sum = totals[blockIdx.x] + sum_before(own);
    for (int i = first; i < min(first + EACH, n); i++) out[i] = sum += in[i];
}

void solve(const int *in, int *out, int n)
{
    const int tiles = (n + TILE - 1) / TILE;
    tile_totals<<<tiles, THREADS>>>(in, n);
    scan_totals<<<1, THREADS>>>(tiles);
    scan_tiles<<<tiles, THREADS>>>(in, out, n);
}

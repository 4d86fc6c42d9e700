// Right kernels on rows, as people write them for neural networks. Nothing launches them.
#include <cfloat>

template <bool MAX> __device__ float over_warp(float v) {
    for (int by = 16; by > 0; by /= 2) {
        float other = __shfl_xor_sync(~0u, v, by);
        v = MAX ? fmaxf(v, other) : v + other;
    }
    return v;
}

template <bool MAX> __device__ float over_block(float v) {
    __shared__ float warps[32];
    v = over_warp<MAX>(v);
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = v;
    __syncthreads();
    return over_warp<MAX>(threadIdx.x % 32 < blockDim.x / 32 ? warps[threadIdx.x % 32] : MAX ? -FLT_MAX : 0.0f);
}

__global__ void softmax(const float *x, float *y, int rows, int cols) {
    if (blockIdx.x >= rows) return;
    x += blockIdx.x * cols, y += blockIdx.x * cols;
    float top = -FLT_MAX, sum = 0;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) top = fmaxf(top, x[c]);
    top = over_block<true>(top);
    for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += expf(x[c] - top);
    sum = over_block<false>(sum);
    for (int c = threadIdx.x; c < cols; c += blockDim.x) y[c] = expf(x[c] - top) / sum;
}

__global__ void layer_norm(float *y, const float *x, const float *gamma, const float *beta, int C, float eps) {
    x += blockIdx.x * C, y += blockIdx.x * C;
    float sum = 0, squares = 0;
    for (int c = threadIdx.x; c < C; c += blockDim.x) sum += x[c];
    float mean = over_block<false>(sum) / C;
    for (int c = threadIdx.x; c < C; c += blockDim.x) squares += (x[c] - mean) * (x[c] - mean);
    float scale = rsqrtf(over_block<false>(squares) / C + eps);
    for (int c = threadIdx.x; c < C; c += blockDim.x) y[c] = (x[c] - mean) * scale * gamma[c] + beta[c];
}

__global__ void rms_norm(float *y, const float *x, const float *w, int B, int T, int C) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= B * T) return;
    float squares = 0;
    for (int c = lane; c < C; c += 32) squares += x[row * C + c] * x[row * C + c];
    float root = sqrtf(over_warp<false>(squares) / C + 1e-6f);
    for (int c = lane; c < C; c += 32) y[row * C + c] = w[c] * x[row * C + c] / root;
}

__global__ void row_maxima(const float *x, float *y, int width, int pitch) {
    float best = -FLT_MAX;
    for (int c = threadIdx.x; c < width; c += blockDim.x) best = fmaxf(best, x[blockIdx.x * pitch + c]);
    best = over_block<true>(best);
    if (threadIdx.x == 0) y[blockIdx.x] = best;
}

__global__ void column_sums(const int *x, int *y, int width, int height) {
    int c = blockIdx.x * blockDim.x + threadIdx.x, all = 0;
    if (c >= width) return;
    for (int r = 0; r < height; r++) all += x[r * width + c];
    y[c] = all;
}

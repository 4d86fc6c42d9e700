// Overloaded kernels, a copy within the device, and a kernel that the lab cannot run but that is never launched.
#include <curand_kernel.h>
#include <iostream>

__global__ void unused(float *x) { curandState state; x[0] = curand_uniform(&state); }
__global__ void add(int *x, const int *y) { if (threadIdx.x) x[threadIdx.x] += y[threadIdx.x - 1]; }
__global__ void add(int *x, int y) { x[threadIdx.x] += y; }
template <class T> __global__ void add(T *x) { x[threadIdx.x] *= 2; }

int main() {
    int h[3] = {1, 2, 3}, *x, *y;
    cudaMalloc(&x, sizeof h), cudaMalloc(&y, sizeof h);
    cudaMemcpy(x, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpy(y, x, sizeof h, cudaMemcpyDeviceToDevice);
    add<<<1, 3>>>(x, y);
    add<<<1, 3>>>(x, 10);
    add<<<1, 3>>>(x);
    cudaMemcpy(h, x, sizeof h, cudaMemcpyDeviceToHost);
    std::cout << h[0] << ' ' << h[1] << ' ' << h[2];
}

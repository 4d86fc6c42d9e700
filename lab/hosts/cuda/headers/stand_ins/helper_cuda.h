// The error checks and the choice of a device of NVIDIA's samples.
#pragma once
#include "helper_string.h"

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

inline const char *_cudaGetErrorEnum(cudaError_t error) { return cudaGetErrorName(error); }
inline void __lab_require(int error, const char *what, const char *file, int line) {
    if (!error) return;
    fprintf(stderr, "CUDA error at %s:%d code=%d(%s) \"%s\"\n", file, line, error, cudaGetErrorName((cudaError_t)error), what);
    exit(EXIT_FAILURE);
}
#define checkCudaErrors(...) __lab_require((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define getLastCudaError(message) __lab_require(cudaGetLastError(), message, __FILE__, __LINE__)
inline void printLastCudaError(const char *message) {
    if (const cudaError_t error = cudaGetLastError()) fprintf(stderr, "%s: %s\n", message, cudaGetErrorString(error));
}

inline int ftoi(float value) { return lroundf(value); }
inline int _ConvertSMVer2Cores(int major, int minor) {
    return major == 3 ? 192 : major == 7 || (!minor && (major == 6 || major == 8)) ? 64 : 128;
}
inline bool checkCudaCapabilities(int major, int minor) {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    return device.major > major || (device.major == major && device.minor >= minor);
}
inline int gpuGetMaxGflopsDeviceId() { return 0; }
inline int gpuDeviceInit(int number) {
    cudaDeviceProp device;
    checkCudaErrors(cudaGetDeviceProperties(&device, number));
    printf("GPU Device %d: \"%s\" with compute capability %d.%d\n\n", number, device.name, device.major, device.minor);
    return number;
}
inline int findCudaDevice(int argc, const char **argv) { return gpuDeviceInit(getCmdLineArgumentInt(argc, argv, "device")); }

// What the programs of "CUDA by Example" expect, without its graphics and its threads.
#pragma once

inline void HandleError(cudaError_t error, const char *file, int line) {
    if (error) printf("%s in %s at line %d\n", cudaGetErrorString(error), file, line), exit(EXIT_FAILURE);
}
#define HANDLE_ERROR(...) HandleError((__VA_ARGS__), __FILE__, __LINE__)
#define HANDLE_NULL(pointer) \
    { if (!(pointer)) printf("Host memory failed in %s at line %d\n", __FILE__, __LINE__), exit(EXIT_FAILURE); }

template <class T> T *__lab_random_block(int count) {
    T *block = (T *)malloc(count * sizeof(T));
    for (int k = 0; k < count; k++) block[k] = rand();
    return block;
}
inline void *big_random_block(int count) { return __lab_random_block<unsigned char>(count); }
inline int *big_random_block_int(int count) { return __lab_random_block<int>(count); }
using std::swap;

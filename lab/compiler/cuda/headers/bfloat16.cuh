// The types of cuda_bf16.h. They are made like those of halves.cuh.

__NARROW_FLOAT(__nv_bfloat16, __nv_bfloat162, __bf16, __half)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
inline __device__ __half::__half(__nv_bfloat16 other) : __half(float(other)) {}
inline __device__ __nv_bfloat16::__nv_bfloat16(__half other) : __nv_bfloat16(float(other)) {}

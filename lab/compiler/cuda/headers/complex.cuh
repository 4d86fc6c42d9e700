// cuComplex.h, and the names that cuFFT has for its types.

typedef float2 cuFloatComplex, cuComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;

#define __COMPLEX(T, C, F) \
    inline __device__ C make_##C(T x, T y) { return {x, y}; } \
    inline __device__ T cuCreal##F(C a) { return a.x; } \
    inline __device__ T cuCimag##F(C a) { return a.y; } \
    inline __device__ T cuCabs##F(C a) { return hypot(a.x, a.y); } \
    inline __device__ C cuConj##F(C a) { return {a.x, -a.y}; } \
    inline __device__ C cuCadd##F(C a, C b) { return {a.x + b.x, a.y + b.y}; } \
    inline __device__ C cuCsub##F(C a, C b) { return {a.x - b.x, a.y - b.y}; } \
    inline __device__ C cuCmul##F(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    inline __device__ C cuCfma##F(C a, C b, C c) { return cuCadd##F(cuCmul##F(a, b), c); } \
    inline __device__ C cuCdiv##F(C a, C b) { \
        const T size = cuCabs##F(b); \
        return cuCmul##F({a.x / size, a.y / size}, {b.x / size, -b.y / size}); \
    }
__COMPLEX(float, cuFloatComplex, f)
__COMPLEX(double, cuDoubleComplex, )
inline __device__ cuComplex make_cuComplex(float x, float y) { return {x, y}; }
inline __device__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
inline __device__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }

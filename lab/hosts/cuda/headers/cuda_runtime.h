// The host's side of CUDA. Each call that has a meaning is answered in Python, by lab/hosts/cuda/runtime.py.
#pragma once

extern "C" long long __lab_call(const char *name, int count, const long long *words);

#define __LAB_ERRORS(X) \
    X(cudaSuccess, 0, "no error") \
    X(cudaErrorInvalidValue, 1, "invalid argument") \
    X(cudaErrorMemoryAllocation, 2, "out of memory") \
    X(cudaErrorInitializationError, 3, "initialization error") \
    X(cudaErrorCudartUnloading, 4, "driver shutting down") \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument") \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument") \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol") \
    X(cudaErrorInvalidHostPointer, 16, "invalid host pointer") \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer") \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy") \
    X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version") \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function") \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected") \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal") \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
    X(cudaErrorNotReady, 600, "device not ready") \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered") \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch") \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated") \
    X(cudaErrorAssert, 710, "device-side assert triggered") \
    X(cudaErrorMisalignedAddress, 716, "misaligned address") \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure") \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch") \
    X(cudaErrorNotSupported, 801, "operation not supported") \
    X(cudaErrorUnknown, 999, "unknown error")

// Each is a member of cudaDeviceProp, and an attribute with CUDA's own number.
#define __LAB_PROPERTIES(X) \
    X(int, maxThreadsPerBlock, MaxThreadsPerBlock, 1) \
    X(size_t, sharedMemPerBlock, MaxSharedMemoryPerBlock, 8) \
    X(size_t, totalConstMem, TotalConstantMemory, 9) \
    X(int, warpSize, WarpSize, 10) \
    X(size_t, memPitch, MaxPitch, 11) \
    X(int, regsPerBlock, MaxRegistersPerBlock, 12) \
    X(int, clockRate, ClockRate, 13) \
    X(size_t, textureAlignment, TextureAlignment, 14) \
    X(int, deviceOverlap, GpuOverlap, 15) \
    X(int, multiProcessorCount, MultiProcessorCount, 16) \
    X(int, kernelExecTimeoutEnabled, KernelExecTimeout, 17) \
    X(int, integrated, Integrated, 18) \
    X(int, canMapHostMemory, CanMapHostMemory, 19) \
    X(int, computeMode, ComputeMode, 20) \
    X(int, concurrentKernels, ConcurrentKernels, 31) \
    X(int, ECCEnabled, EccEnabled, 32) \
    X(int, pciBusID, PciBusId, 33) \
    X(int, pciDeviceID, PciDeviceId, 34) \
    X(int, memoryClockRate, MemoryClockRate, 36) \
    X(int, memoryBusWidth, GlobalMemoryBusWidth, 37) \
    X(int, l2CacheSize, L2CacheSize, 38) \
    X(int, maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39) \
    X(int, asyncEngineCount, AsyncEngineCount, 40) \
    X(int, unifiedAddressing, UnifiedAddressing, 41) \
    X(int, pciDomainID, PciDomainId, 50) \
    X(int, major, ComputeCapabilityMajor, 75) \
    X(int, minor, ComputeCapabilityMinor, 76) \
    X(size_t, sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81) \
    X(int, regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 82) \
    X(int, managedMemory, ManagedMemory, 83) \
    X(int, pageableMemoryAccess, PageableMemoryAccess, 88) \
    X(int, concurrentManagedAccess, ConcurrentManagedAccess, 89) \
    X(int, cooperativeLaunch, CooperativeLaunch, 95) \
    X(size_t, sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 97) \
    X(int, maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 106) \
    X(int, memoryPoolsSupported, MemoryPoolsSupported, 115)
#define __LAB_AXES(X) \
    X(int, maxThreadsDim[0], MaxBlockDimX, 2) X(int, maxGridSize[0], MaxGridDimX, 5) \
    X(int, maxThreadsDim[1], MaxBlockDimY, 3) X(int, maxGridSize[1], MaxGridDimY, 6) \
    X(int, maxThreadsDim[2], MaxBlockDimZ, 4) X(int, maxGridSize[2], MaxGridDimZ, 7)

#define __X(name, code, text) name = code,
typedef enum cudaError { __LAB_ERRORS(__X) } cudaError_t;
#undef __X
#define __X(type, member, attribute, number) cudaDevAttr##attribute = number,
enum cudaDeviceAttr { __LAB_PROPERTIES(__X) __LAB_AXES(__X) };
#undef __X
#define __X(type, member, attribute, number) type member;
struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int maxThreadsDim[3], maxGridSize[3];
    __LAB_PROPERTIES(__X)
};
#undef __X

enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum {
    cudaStreamDefault = 0, cudaStreamNonBlocking = 1,
    cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2,
    cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4,
    cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2,
    cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4, cudaCpuDeviceId = -1,
    cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
    cudaDeviceScheduleBlockingSync = 4, cudaDeviceMapHost = 8, cudaSharedmemCarveoutMaxShared = 100,
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *);
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define CUDART_CB

struct cudaMemLocation { cudaMemLocationType type; int id; };
struct cudaPointerAttributes { cudaMemoryType type; int device; void *devicePointer, *hostPointer; };
struct cudaMemcpy3DParms {
    struct cudaArray *srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    struct cudaArray *dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
};

#ifndef __CUDA_ARCH__

template <class... Words> long long __lab(const char *name, Words... words) {
    const long long all[] = {0, (long long)words...};
    return __lab_call(name, sizeof...(words), all + 1);
}
#define __ASK(name, ...) { return (cudaError_t)__lab(name, ##__VA_ARGS__); }
#define __HINT(name) template <class... Any> cudaError_t name(Any...) __ASK("hint")

// Errors

inline cudaError_t cudaGetLastError() __ASK("last_error", true)
inline cudaError_t cudaPeekAtLastError() __ASK("last_error", false)
#define __X(name, code, text) error == name ? #name :
inline const char *cudaGetErrorName(cudaError_t error) { return __LAB_ERRORS(__X) "unrecognized error code"; }
#undef __X
#define __X(name, code, text) error == name ? text :
inline const char *cudaGetErrorString(cudaError_t error) { return __LAB_ERRORS(__X) "unrecognized error code"; }
#undef __X

// The device

inline cudaError_t cudaSetDevice(int device) __ASK("choose_device", device)
inline cudaError_t cudaGetDevice(int *device) { *device = 0; return cudaSuccess; }
inline cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) { return cudaGetDevice(device); }
inline cudaError_t cudaGetDeviceCount(int *count) { *count = 1; return cudaSuccess; }
inline cudaError_t cudaRuntimeGetVersion(int *version) { *version = CUDART_VERSION; return cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }
inline cudaError_t cudaDeviceSynchronize() __ASK("wait_for_all")
inline cudaError_t cudaThreadSynchronize() __ASK("wait_for_all")
inline cudaError_t cudaDeviceReset() __ASK("reset")
inline cudaError_t cudaThreadExit() __ASK("reset")
inline cudaError_t cudaMemGetInfo(size_t *free, size_t *total) __ASK("memory_left", free, total)
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *p, int device) {
    if (const cudaError_t error = cudaSetDevice(device)) return error;
    size_t free;
#define __X(type, member, attribute, number) p->member = __lab("device_property", #attribute, sizeof #attribute - 1);
    __LAB_PROPERTIES(__X) __LAB_AXES(__X)
#undef __X
    __lab("device_name", p->name);
    return cudaMemGetInfo(&free, &p->totalGlobalMem);
}
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device) {
#define __X(type, member, attribute, number) if (which == number) *value = __lab("device_property", #attribute, sizeof #attribute - 1);
    __LAB_PROPERTIES(__X) __LAB_AXES(__X)
#undef __X
    return cudaSetDevice(device);
}

// These only tune a real device.
__HINT(cudaSetDeviceFlags) __HINT(cudaDeviceSetLimit) __HINT(cudaDeviceSetCacheConfig) __HINT(cudaFuncSetCacheConfig)
__HINT(cudaDeviceSetSharedMemConfig) __HINT(cudaMemAdvise) __HINT(cudaMemPrefetchAsync)
__HINT(cudaStreamAttachMemAsync) __HINT(cudaProfilerStart) __HINT(cudaProfilerStop)

// Memory

#define __ALLOCATOR(name, type, ...) \
    inline cudaError_t name(void **p, size_t bytes, ##__VA_ARGS__) __ASK("allocate", p, bytes, type) \
    template <class T> cudaError_t name(T **p, size_t bytes, ##__VA_ARGS__) __ASK("allocate", p, bytes, type)
__ALLOCATOR(cudaMalloc, cudaMemoryTypeDevice)
__ALLOCATOR(cudaMallocAsync, cudaMemoryTypeDevice, cudaStream_t)
__ALLOCATOR(cudaMallocManaged, cudaMemoryTypeManaged, unsigned = cudaMemAttachGlobal)
__ALLOCATOR(cudaMallocHost, cudaMemoryTypeHost, unsigned = 0)
__ALLOCATOR(cudaHostAlloc, cudaMemoryTypeHost, unsigned)
template <class T> cudaError_t cudaMallocPitch(T **p, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(p, *pitch * height);
}
inline cudaError_t cudaMalloc3D(cudaPitchedPtr *p, cudaExtent extent) {
    p->xsize = extent.width, p->ysize = extent.height;
    return cudaMallocPitch(&p->ptr, &p->pitch, extent.width, extent.height * extent.depth);
}
inline cudaError_t cudaFree(void *p) __ASK("free", p, cudaMemoryTypeDevice)
inline cudaError_t cudaFreeHost(void *p) __ASK("free", p, cudaMemoryTypeHost)
inline cudaError_t cudaFreeAsync(void *p, cudaStream_t stream) __ASK("free_in_stream", p, stream)
inline cudaError_t cudaHostRegister(void *p, size_t bytes, unsigned) __ASK("pin", p, bytes)
inline cudaError_t cudaHostUnregister(void *p) __ASK("unpin", p)
template <class T> cudaError_t cudaHostGetDevicePointer(T **device, void *host, unsigned) {
    *device = (T *)host;
    return cudaSuccess;
}
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *of, const void *p) {
    const auto type = (cudaMemoryType)__lab("memory_type", p);
    *of = {type, 0, type ? (void *)p : nullptr, type == cudaMemoryTypeDevice ? nullptr : (void *)p};
    return cudaSuccess;
}

// Every copy and fill is one of a box. A stream of -1 stands for a call without Async in its name.

inline cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *p, cudaStream_t stream = 0) {
    const auto corner = [](const cudaPitchedPtr &a, const cudaPos &at) {
        return (char *)a.ptr + at.x + (at.y + at.z * a.ysize) * a.pitch;
    };
    return (cudaError_t)__lab("copy", corner(p->dstPtr, p->dstPos), corner(p->srcPtr, p->srcPos), p->kind, stream,
                              p->extent.width, p->extent.height, p->extent.depth, p->dstPtr.pitch, p->dstPtr.ysize,
                              p->srcPtr.pitch, p->srcPtr.ysize);
}
inline cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream = 0)
    __ASK("copy", to, from, kind, stream, width, height, 1, to_pitch, height, from_pitch, height)
inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream = 0)
    __ASK("copy", to, from, kind, stream, bytes, 1, 1, bytes, 1, bytes, 1)
inline cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *p) { return cudaMemcpy3DAsync(p, (cudaStream_t)-1); }
inline cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, (cudaStream_t)-1);
}
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind, (cudaStream_t)-1);
}

// The value may have any type, so that the runtime learns when a float was given for a byte.
template <class T> cudaError_t cudaMemset3DAsync(cudaPitchedPtr p, T value, cudaExtent extent, cudaStream_t stream = 0)
    __ASK("fill", p.ptr, (int)value, (int)value != value, stream, extent.width, extent.height, extent.depth, p.pitch, p.ysize)
template <class T> cudaError_t cudaMemset2DAsync(void *p, size_t pitch, T value, size_t width, size_t height,
                                                 cudaStream_t stream = 0) {
    return cudaMemset3DAsync({p, pitch, width, height}, value, {width, height, 1}, stream);
}
template <class T> cudaError_t cudaMemsetAsync(void *p, T value, size_t bytes, cudaStream_t stream = 0) {
    return cudaMemset2DAsync(p, bytes, value, bytes, 1, stream);
}
template <class T> cudaError_t cudaMemset3D(cudaPitchedPtr p, T value, cudaExtent extent) {
    return cudaMemset3DAsync(p, value, extent, (cudaStream_t)-1);
}
template <class T> cudaError_t cudaMemset2D(void *p, size_t pitch, T value, size_t width, size_t height) {
    return cudaMemset2DAsync(p, pitch, value, width, height, (cudaStream_t)-1);
}
template <class T> cudaError_t cudaMemset(void *p, T value, size_t bytes) {
    return cudaMemsetAsync(p, value, bytes, (cudaStream_t)-1);
}

// Symbols. As in CUDA, a `const void *` is a symbol's address, and anything else is the symbol itself.

inline const void *__lab_symbol(const void *const &address) { return address; }
template <class T> const void *__lab_symbol(const T &symbol) { return (const void *)&symbol; }
template <class T> cudaError_t cudaGetSymbolAddress(void **p, const T &symbol) __ASK("symbol", p, 0, __lab_symbol(symbol))
template <class T> cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) __ASK("symbol", 0, size, __lab_symbol(symbol))
template <class T> cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                                       cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    void *p;
    const cudaError_t error = cudaGetSymbolAddress(&p, symbol);
    return error ? error : cudaMemcpyAsync((char *)p + offset, from, bytes, kind, stream);
}
template <class T> cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                                         cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    void *p;
    const cudaError_t error = cudaGetSymbolAddress(&p, symbol);
    return error ? error : cudaMemcpyAsync(to, (char *)p + offset, bytes, kind, stream);
}
template <class T> cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                                  cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, (cudaStream_t)-1);
}
template <class T> cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                                    cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, (cudaStream_t)-1);
}

// Streams and events

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *p, unsigned flags) __ASK("create_stream", p, flags)
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t *p, unsigned flags, int) __ASK("create_stream", p, flags)
inline cudaError_t cudaStreamCreate(cudaStream_t *p) __ASK("create_stream", p, cudaStreamDefault)
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) __ASK("destroy_stream", stream)
inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) __ASK("wait_for_stream", stream)
inline cudaError_t cudaStreamQuery(cudaStream_t stream) __ASK("wait_for_stream", stream)
inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) __ASK("hold_stream", stream, event)
inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    const cudaError_t error = cudaStreamSynchronize(stream);
    if (!error) function(data);
    return error;
}
inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data, unsigned) {
    function(stream, cudaStreamSynchronize(stream), data);
    return cudaSuccess;
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *p, unsigned flags) __ASK("create_event", p, flags)
inline cudaError_t cudaEventCreate(cudaEvent_t *p, unsigned flags = 0) __ASK("create_event", p, flags)
inline cudaError_t cudaEventDestroy(cudaEvent_t event) __ASK("destroy_event", event)
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0) __ASK("record_event", event, stream)
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) __ASK("wait_for_event", event)
inline cudaError_t cudaEventQuery(cudaEvent_t event) __ASK("wait_for_event", event)
inline cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) __ASK("time_between", ms, start, end)

// Launches. Clang turns `<<<...>>>` into a push and a call of a stub, which pops and calls cudaLaunchKernel.

struct __lab_shape { dim3 grid, block; size_t shared; cudaStream_t stream; };
inline thread_local __lab_shape __lab_shapes[8];
inline thread_local int __lab_depth;
extern "C" inline unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) {
    __lab_shapes[__lab_depth++ % 8] = {grid, block, shared, stream};
    return 0;
}
extern "C" [[gnu::used]] inline int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
    const __lab_shape &shape = __lab_shapes[--__lab_depth % 8];
    *grid = shape.grid, *block = shape.block, *shared = shape.shared, *stream = shape.stream;
    return 0;
}
extern "C" [[gnu::used]] inline cudaError_t cudaLaunchKernel(const void *kernel, dim3 g, dim3 b, void **args,
                                                             size_t shared = 0, cudaStream_t stream = 0)
    __ASK("launch", kernel, args, shared, stream, false, g.x, g.y, g.z, b.x, b.y, b.z)
template <class T> cudaError_t cudaLaunchCooperativeKernel(T *kernel, dim3 g, dim3 b, void **args, size_t shared = 0,
                                                           cudaStream_t stream = 0)
    __ASK("launch", kernel, args, shared, stream, true, g.x, g.y, g.z, b.x, b.y, b.z)
template <class T> cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute which, int value) {
    return (cudaError_t)(which == cudaFuncAttributeMaxDynamicSharedMemorySize ? __lab("opt_in", kernel, value) : 0);
}
template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel, int threads, size_t shared)
    __ASK("resident_blocks", blocks, kernel, threads, shared)
template <class T> cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t shared = 0, int most = 0)
    __ASK("fullest_block", grid, block, kernel, shared, most)

#undef __ASK
#undef __HINT
#undef __ALLOCATOR
#endif

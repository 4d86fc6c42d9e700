// NVTX only labels a profiler's timeline, so its calls do nothing here.
#pragma once

typedef unsigned long long nvtxRangeId_t;
enum { NVTX_VERSION = 3, NVTX_COLOR_ARGB = 1, NVTX_MESSAGE_TYPE_ASCII = 1 };
struct nvtxEventAttributes_t {
    unsigned version, size, category, colorType, color, messageType;
    union { const char *ascii; } message;
};
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)
#define NVTX3_FUNC_RANGE()
#define __IDLE(name) template <class... Any> int name(Any...) { return 0; }
__IDLE(nvtxRangePush) __IDLE(nvtxRangePushA) __IDLE(nvtxRangePushEx) __IDLE(nvtxRangePop)
__IDLE(nvtxRangeStart) __IDLE(nvtxRangeStartA) __IDLE(nvtxRangeStartEx) __IDLE(nvtxRangeEnd)
__IDLE(nvtxMark) __IDLE(nvtxMarkA) __IDLE(nvtxMarkEx) __IDLE(nvtxNameOsThread) __IDLE(nvtxNameOsThreadA)
__IDLE(nvtxNameCudaStreamA)
#undef __IDLE
namespace nvtx3 {
struct scoped_range { template <class... Any> scoped_range(Any...) {} };
}

// The same for cuda_bf16.h.
#pragma once
#include "halves.h"

__NARROW_ON_HOST(__nv_bfloat16, __nv_bfloat162, bfloat16)

// Clang calls these to round to such a number, and Zig's library lacks them. A tie goes to the even one.
extern "C" [[gnu::weak]] __bf16 __truncsfbf2(float x) {
    const unsigned bits = __builtin_bit_cast(unsigned, x);
    return __builtin_bit_cast(__bf16, (unsigned short)(x != x ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16));
}
extern "C" [[gnu::weak]] __bf16 __truncdfbf2(double x) { return __truncsfbf2(x); }

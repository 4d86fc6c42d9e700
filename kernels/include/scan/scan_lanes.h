// A CPU's share of a scan: one work-item scans a range of the array, a vector at a time.
// With LANES at 1, and for the last few inputs, a plain loop does it.
#ifndef SCAN_LANES_H
#define SCAN_LANES_H
#include "operator.h"
#include "output.h"
#include "range.h"

#if LANES > 1
#if defined(STREAM_OUTPUT) && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define NONTEMPORAL
#endif
#endif

void store_vector(INPUT_ARRAYS, global output_t *out, ulong i, vector_t prefixes)
{
#if defined(as_numbers) && defined(NONTEMPORAL)
    // An ordinary store first reads its cache line from memory. These do not. They need 16-byte alignment.
    const union { LANES_OF(VALUE_TYPE) whole; uint4 pieces[LANES * VALUE_BYTES / 16]; } bits = {as_numbers(prefixes)};
    for (uint k = 0; k < LANES * VALUE_BYTES / 16; k++)
        __builtin_nontemporal_store(bits.pieces[k], (global uint4 *)(out + i) + k);
#elif defined(as_numbers) && OUTPUT_IS_VALUE
    LANES_OF(vstore)(as_numbers(prefixes), 0, out + i);
#else
    value_t values[LANES];
    to_values(prefixes, values);
#pragma unroll
    for (int k = 0; k < LANES; k++)
        store(in, out, i + k, values[k]);
#endif
}

// Sets `moved` to a vector whose lane k is lane `from` of v, or the identity where `from` is negative.
// The compiler makes one shuffle instruction of it.
#define MOVE_LANES(moved, v, from)                                 \
    {                                                              \
        value_t before[LANES], after[LANES];                       \
        to_values(v, before);                                      \
        _Pragma("unroll") for (int k = 0; k < LANES; k++)          \
            after[k] = (from) < 0 ? IDENTITY : before[from];       \
        moved = vector_of(after);                                  \
    }

// Sklansky's network inside one register: in each block, the upper half adds the last lane of the lower half.
vector_t scan_lanes(vector_t v)
{
#pragma unroll
    for (int half_block = 1; half_block < LANES; half_block *= 2) {
        vector_t lower;
        MOVE_LANES(lower, v, k & half_block ? k - k % half_block - 1 : -1)
        v = combine_vector(lower, v);
    }
    return v;
}
#endif

#ifndef OUTPUT_SCANS_RANGES
// Stores the prefixes of inputs `i` to `end - 1`, after `offset`, and returns the last inclusive one.
// The running total starts from the identity and the offset is added last, so that small floats are not lost.
value_t scan_range(INPUT_ARRAYS, global output_t *out, ulong i, ulong end, uint exclusive, value_t offset)
{
    value_t running = IDENTITY;
#if LANES > 1
    value_t values[LANES];
#pragma unroll
    for (int k = 0; k < LANES; k++)
        values[k] = offset;
    const vector_t offsets = vector_of(values);

    vector_t carry = vector_identity();
    for (; i + LANES <= end; i += LANES) {
        const vector_t own = scan_lanes(load_vector(in, i));
        vector_t wanted = own, last;
        if (exclusive)
            MOVE_LANES(wanted, own, k - 1)
        store_vector(in, out, i, combine_vector(offsets, combine_vector(carry, wanted)));
        MOVE_LANES(last, own, LANES - 1)
        carry = combine_vector(carry, last);
    }
    to_values(carry, values);
    running = values[0];
#endif
    for (; i < end; i++) {
        const value_t next = combine(running, load(in, i));
        store(in, out, i, combine(offset, exclusive ? running : next));
        running = next;
    }
    return combine(offset, running);
}
#endif

#endif

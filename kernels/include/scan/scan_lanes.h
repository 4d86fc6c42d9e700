// A CPU's share of a scan: one work-item scans a range of the array, a vector at a time if LANES is 8.
// With LANES at 1, and for the last few inputs, a plain loop does it.
#ifndef SCAN_LANES_H
#define SCAN_LANES_H
#include "operator.h"
#include "output.h"
#include "range.h"

#if LANES == 8
#if defined(STREAM_OUTPUT) && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define NONTEMPORAL
#endif
#endif

INLINE void store_vector(INPUT_ARRAYS, global output_t *out, ulong i, vector_t prefixes)
{
#if defined(as_numbers) && defined(NONTEMPORAL)
    // An ordinary store first reads its cache line from memory. These do not. They need 16-byte alignment.
    const union { LANES_OF(VALUE_TYPE) whole; uint4 pieces[VALUE_BYTES / 2]; } bits = {as_numbers(prefixes)};
    for (uint k = 0; k < VALUE_BYTES / 2; k++)
        __builtin_nontemporal_store(bits.pieces[k], (global uint4 *)(out + i) + k);
#elif defined(as_numbers) && OUTPUT_IS_VALUE
    vstore8(as_numbers(prefixes), 0, out + i);
#else
    value_t values[8];
    to_values(prefixes, values);
#pragma unroll
    for (int k = 0; k < 8; k++)
        store(in, out, i + k, values[k]);
#endif
}

// Sklansky's network inside one register. Lane 8 is the identity.
INLINE vector_t scan_lanes(vector_t v)
{
    const vector_t none = vector_identity();
    v = combine_vector(pick_lanes(v, none, 8, 0, 8, 2, 8, 4, 8, 6), v);
    v = combine_vector(pick_lanes(v, none, 8, 8, 1, 1, 8, 8, 5, 5), v);
    return combine_vector(pick_lanes(v, none, 8, 8, 8, 8, 3, 3, 3, 3), v);
}
#endif

#ifndef OUTPUT_SCANS_RANGES
// Stores the prefixes of inputs `i` to `end - 1`, after `offset`, and returns the last inclusive one.
// The running total starts from the identity and the offset is added last, so that small floats are not lost.
value_t scan_range(INPUT_ARRAYS, global output_t *out, ulong i, ulong end, uint exclusive, value_t offset)
{
    value_t running = IDENTITY;
#if LANES == 8
    value_t values[8] = {offset, offset, offset, offset, offset, offset, offset, offset};
    const vector_t offsets = vector_of(values), none = vector_identity();
    vector_t carry = none;
    for (; i + 8 <= end; i += 8) {
        const vector_t own = scan_lanes(load_vector(in, i));
        const vector_t wanted = exclusive ? pick_lanes(own, none, 8, 0, 1, 2, 3, 4, 5, 6) : own;
        store_vector(in, out, i, combine_vector(offsets, combine_vector(carry, wanted)));
        carry = combine_vector(carry, pick_lanes(own, none, 7, 7, 7, 7, 7, 7, 7, 7));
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

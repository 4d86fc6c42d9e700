// A CPU's share of a scan: one work-item folds or scans a range of the array, eight lanes at a time where the
// operator is a built-in one on numbers. Other operators, and the last few inputs, take a plain loop.
#ifndef SCAN_LANES_H
#define SCAN_LANES_H
#include "operator.h"
#include "output.h"

#if defined(OPERATOR_SUM)
#define LANEWISE(a, b) a + b
#elif defined(OPERATOR_PROD)
#define LANEWISE(a, b) a * b
#elif defined(OPERATOR_MIN)
#define LANEWISE(a, b) (a < b) | (a != a) ? a : b
#elif defined(OPERATOR_MAX)
#define LANEWISE(a, b) (a > b) | (a != a) ? a : b
#elif defined(OPERATOR_BITAND) || defined(OPERATOR_ALL)
#define LANEWISE(a, b) a & b
#elif defined(OPERATOR_BITOR) || defined(OPERATOR_ANY)
#define LANEWISE(a, b) a | b
#elif defined(OPERATOR_BITXOR)
#define LANEWISE(a, b) a ^ b
#endif

#ifdef LANEWISE
typedef PASTE(VALUE_TYPE, 8) lanes_t;

lanes_t combine_lanes(lanes_t a, lanes_t b)
{
#if !VALUE_IS_FLOAT && (defined(OPERATOR_SUM) || defined(OPERATOR_PROD))
    // Only unsigned arithmetic is defined to wrap around.
#if VALUE_BYTES == 8
    return PASTE(as_, PASTE(VALUE_TYPE, 8))(LANEWISE(as_ulong8(a), as_ulong8(b)));
#else
    return PASTE(as_, PASTE(VALUE_TYPE, 8))(LANEWISE(as_uint8(a), as_uint8(b)));
#endif
#else
    return LANEWISE(a, b);
#endif
}

lanes_t load_lanes(global const input_t *in, ulong i)
{
#if INPUT_IS_VALUE
    return vload8(0, in + i);
#else
    return (lanes_t)(load(in, i), load(in, i + 1), load(in, i + 2), load(in, i + 3),
                     load(in, i + 4), load(in, i + 5), load(in, i + 6), load(in, i + 7));
#endif
}

#if defined(STREAM_OUTPUT) && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define NONTEMPORAL
#endif
#endif

void store_lanes(global const input_t *in, global output_t *out, ulong i, lanes_t prefixes)
{
#if defined(NONTEMPORAL)
    // An ordinary store first reads its cache line from memory. These do not. They need 16-byte alignment.
    const union { lanes_t whole; uint4 pieces[VALUE_BYTES / 2]; } bits = {prefixes};
    for (uint k = 0; k < VALUE_BYTES / 2; k++)
        __builtin_nontemporal_store(bits.pieces[k], (global uint4 *)(out + i) + k);
#elif OUTPUT_IS_VALUE
    vstore8(prefixes, 0, out + i);
#else
    value_t lanes[8];
    vstore8(prefixes, 0, lanes);
    for (uint k = 0; k < 8; k++)
        store(in, out, i + k, lanes[k]);
#endif
}

// Sklansky's network inside one register.
lanes_t scan_lanes(lanes_t v)
{
    const value_t none = IDENTITY;
    v = combine_lanes((lanes_t)(none, v.s0, none, v.s2, none, v.s4, none, v.s6), v);
    v = combine_lanes((lanes_t)(none, none, v.s11, none, none, v.s55), v);
    return combine_lanes((lanes_t)(none, none, none, none, v.s3333), v);
}
#endif

// The total of inputs `i` to `end - 1`.
value_t fold_range(global const input_t *in, ulong i, ulong end)
{
    value_t total = IDENTITY;
#ifdef LANEWISE
    // Four streams keep more reads in flight than one. These operators commute, so the order is free.
    const ulong quarter = (end - i) / 32 * 8;
    lanes_t a = (lanes_t)(IDENTITY), b = a, c = a, d = a;
    for (ulong k = i; k < i + quarter; k += 8) {
        a = combine_lanes(a, load_lanes(in, k));
        b = combine_lanes(b, load_lanes(in, k + quarter));
        c = combine_lanes(c, load_lanes(in, k + 2 * quarter));
        d = combine_lanes(d, load_lanes(in, k + 3 * quarter));
    }
    total = scan_lanes(combine_lanes(combine_lanes(a, b), combine_lanes(c, d))).s7;
    i += 4 * quarter;
#endif
    for (; i < end; i++)
        total = combine(total, load(in, i));
    return total;
}

// Stores the prefixes of inputs `i` to `end - 1`, after `offset`, and returns the last inclusive one.
// The running total starts afresh and meets the offset last, so a large offset cannot swallow small floats.
value_t scan_range(global const input_t *in, global output_t *out, ulong i, ulong end, uint exclusive, value_t offset)
{
    value_t before = IDENTITY;
#ifdef LANEWISE
    lanes_t carry = (lanes_t)(IDENTITY);
    for (; i + 8 <= end; i += 8) {
        const lanes_t own = scan_lanes(load_lanes(in, i));
        const lanes_t wanted = exclusive ? (lanes_t)(IDENTITY, own.s0123, own.s45, own.s6) : own;
        store_lanes(in, out, i, combine_lanes((lanes_t)(offset), combine_lanes(carry, wanted)));
        carry = combine_lanes(carry, (lanes_t)(own.s7));
    }
    before = carry.s0;
#endif
    for (; i < end; i++) {
        const value_t after = combine(before, load(in, i));
        store(in, out, i, combine(offset, exclusive ? before : after));
        before = after;
    }
    return combine(offset, before);
}

#endif

// A CPU's share of a reduction: one work-item reduces a short range of the array, in order and a vector at a time.
#ifndef RANGE_H
#define RANGE_H
#include "vector.h"

// Two vectors as one, whose lanes have the same total.
#if IS_COMMUTATIVE
#define merge_vectors combine_vector
#else
#define merge_vectors merge_neighbours
#endif

// The total of inputs `i` to `end - 1`. Each quarter has its own accumulator, so that no addition waits for another.
value_t fold_range(INPUT_ARRAYS, ulong i, ulong end)
{
    const ulong quarter = (end - i) / (4 * LANES) * LANES;
    vector_t a = vector_identity(), b = a, c = a, d = a;
    for (ulong k = i; k < i + quarter; k += LANES) {
        a = merge_vectors(a, load_vector(in, k));
        b = merge_vectors(b, load_vector(in, k + quarter));
        c = merge_vectors(c, load_vector(in, k + 2 * quarter));
        d = merge_vectors(d, load_vector(in, k + 3 * quarter));
    }
    value_t total = fold_lanes(merge_vectors(merge_vectors(a, b), merge_vectors(c, d)));
    for (i += 4 * quarter; i < end; i++)
        total = combine(total, load(in, i));
    return total;
}

#endif

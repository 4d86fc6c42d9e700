// A CPU's share of a reduction: one work-item reduces a short range of the array, in order and a vector at a time.
#ifndef RANGE_H
#define RANGE_H
#include "vector.h"

// Two vectors as one, whose lanes have the same total. If the operator does not commute, it joins only neighbours.
vector_t merge_vectors(vector_t a, vector_t b)
{
#if IS_COMMUTATIVE || LANES == 1
    return combine_vector(a, b);
#else
    value_t both[2 * LANES], even[LANES], odd[LANES];
    to_values(a, both);
    to_values(b, both + LANES);
#pragma unroll
    for (int k = 0; k < LANES; k++) {
        even[k] = both[2 * k];
        odd[k] = both[2 * k + 1];
    }
    return combine_vector(vector_of(even), vector_of(odd));
#endif
}

// The total of inputs `i` to `end - 1`. Of the four combinations in an iteration, only one waits for the last iteration.
value_t fold_range(INPUT_ARRAYS, ulong i, ulong end)
{
    vector_t lanes = vector_identity();
    for (; i + 4 * LANES <= end; i += 4 * LANES) {
        const vector_t front = merge_vectors(load_vector(in, i), load_vector(in, i + LANES));
        const vector_t back = merge_vectors(load_vector(in, i + 2 * LANES), load_vector(in, i + 3 * LANES));
        lanes = merge_vectors(lanes, merge_vectors(front, back));
    }
    value_t total = fold_lanes(lanes);
    for (; i < end; i++)
        total = combine(total, load(in, i));
    return total;
}

#endif

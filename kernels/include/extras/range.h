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

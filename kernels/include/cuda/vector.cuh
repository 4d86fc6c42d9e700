// LANES values side by side, which one thread loads at once. The lab sets LANES to 1, 4, 8 or 16.
// This stands for vector.h in CUDA, which has no arithmetic on vectors. The compiler unrolls the loops below.
//
//   vector_identity()              IDENTITY in every lane
//   load_vector(in, i)             inputs i to i + LANES - 1; with ALIGNED_INPUT, i must be a multiple of LANES
//   gather_vector(in, ...)         the same for inputs that lie a step apart
//   combine_vector(a, b)           combine, lane by lane
//   combine_vector_in_order(a, b)  the same if b's inputs come after a's, so that a tie needs no look at the indices
//   merge_neighbours(a, b)         lanes 0 and 1 combined, then 2 and 3, and so on through a and then b
//   fold_lanes(v)                  a tree over the lanes
//   pick_lanes(a, b, ...)          a shuffle of 8 lanes: the numbers 0 to 7 pick those of a, and 8 to 15 those of b
//   vector_of(values)              a vector from an array of LANES values, and to_values(v, values) the other way
#ifndef VECTOR_H
#define VECTOR_H
#include "operator.cuh"

#define INLINE inline
#define prefetch_input(in, i)
#define prefetch_after(in, i)
#define combine_vector_in_order combine_vector

#if LANES == 1
typedef value_t vector_t;
#define vector_identity() IDENTITY
#define load_vector load
#define combine_vector combine
#define merge_neighbours combine
#define fold_lanes(v) (v)
#define to_values(v, values) (values)[0] = (v)

__device__ vector_t gather_vector(INPUT_ARRAYS, long long cell, long long step, long long index, long long index_step)
{
    return map_value(read_input(in, cell), index);
}

#else
struct vector_t {
    value_t lane[LANES];
};

__device__ vector_t vector_of(const value_t *values)
{
    vector_t v;
    for (int k = 0; k < LANES; k++)
        v.lane[k] = values[k];
    return v;
}

__device__ void to_values(vector_t v, value_t *values)
{
    for (int k = 0; k < LANES; k++)
        values[k] = v.lane[k];
}

__device__ vector_t vector_identity()
{
    vector_t v;
    for (int k = 0; k < LANES; k++)
        v.lane[k] = IDENTITY;
    return v;
}

// The simulator would count a call of a function with this name as a single combination.
#define combine_vector join_vectors
__device__ vector_t join_vectors(vector_t a, vector_t b)
{
    for (int k = 0; k < LANES; k++)
        a.lane[k] = combine(a.lane[k], b.lane[k]);
    return a;
}

__device__ vector_t gather_vector(INPUT_ARRAYS, long long cell, long long step, long long index, long long index_step)
{
    vector_t v;
    for (int k = 0; k < LANES; k++)
        v.lane[k] = map_value(read_input(in, cell + k * step), index + k * index_step);
    return v;
}

#if defined(INPUT_LANE) && defined(ALIGNED_INPUT)
// Like float4, it is aligned, so that one instruction can load it.
struct alignas(LANES * sizeof(input_t)) inputs_t {
    input_t lane[LANES];
};

__device__ vector_t load_vector(const input_t *in, size_t i)
{
    const inputs_t inputs = *(const inputs_t *)(in + i);
    vector_t v;
    for (int k = 0; k < LANES; k++)
        v.lane[k] = map_value(inputs.lane[k], i + k);
    return v;
}
#else
#define load_vector(in, i) gather_vector(in, i, 1, i, 1)
#endif

#if LANES == 8
#define PICK(k) (k < 8 ? a : b).lane[k % 8]
__device__ vector_t pick_lanes(vector_t a, vector_t b, int k0, int k1, int k2, int k3, int k4, int k5, int k6, int k7)
{
    return {{PICK(k0), PICK(k1), PICK(k2), PICK(k3), PICK(k4), PICK(k5), PICK(k6), PICK(k7)}};
}
#endif

__device__ vector_t merge_neighbours(vector_t a, vector_t b)
{
    vector_t v;
    for (int k = 0; k < LANES / 2; k++) {
        v.lane[k] = combine(a.lane[2 * k], a.lane[2 * k + 1]);
        v.lane[LANES / 2 + k] = combine(b.lane[2 * k], b.lane[2 * k + 1]);
    }
    return v;
}

__device__ value_t fold_lanes(vector_t v)
{
    for (int stride = 1; stride < LANES; stride *= 2)
        for (int k = 0; k < LANES; k += 2 * stride)
            v.lane[k] = combine(v.lane[k], v.lane[k + stride]);
    return v.lane[0];
}
#endif

#endif

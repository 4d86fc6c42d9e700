// LANES values side by side, which one thread loads at once. The lab sets LANES to 1, 4, 8 or 16.
// This stands for vector.h in CUDA, which has no arithmetic on vectors. The compiler unrolls the loops below.
//
//   vector_identity()        IDENTITY in every lane
//   load_vector(in, i)       inputs i to i + LANES - 1; with ALIGNED_INPUT, i must be a multiple of LANES
//   gather_vector(in, ...)   the same for inputs that lie a step apart
//   combine_vector(a, b)     combine, lane by lane
//   fold_lanes(v)            a tree over the lanes
//   vector_of(values)        a vector from an array of LANES values, and to_values(v, values) the other way
#ifndef VECTOR_H
#define VECTOR_H
#include "operator.cuh"

#if LANES == 1
typedef value_t vector_t;
#define vector_identity() IDENTITY
#define load_vector load
#define combine_vector combine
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

__device__ vector_t combine_vector(vector_t a, vector_t b)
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

__device__ value_t fold_lanes(vector_t v)
{
    for (int stride = 1; stride < LANES; stride *= 2)
        for (int k = 0; k < LANES; k += 2 * stride)
            v.lane[k] = combine(v.lane[k], v.lane[k + stride]);
    return v.lane[0];
}
#endif

#endif

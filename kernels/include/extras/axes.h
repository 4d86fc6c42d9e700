// Finding the cells of an array with several axes, in any layout.
//
// An axis_t says how far each of its coordinates lies from the first. The place of element (i, j, k) is
//
//   corner + along(planes, i) + along(rows, j) + along(columns, k)
//
// Mostly an axis has one step, which the pitch sets, and a place is simply the number of a cell.
#ifndef AXES_H
#define AXES_H
#include "operator.h"

// The input in a cell, as a value. A map or an argmin sees `index`, which does not depend on the layout.
value_t load_as(INPUT_ARRAYS, long cell, long index)
{
#if INPUT_IS_VALUE
    return read_input(in, cell);
#else
    return map_value(read_input(in, cell), index);
#endif
}

#ifndef MOST_PARTS
#define MOST_PARTS 1
#endif

#ifndef WIDE_PLACES
typedef long place_t;
#define cell_of(place) (place)
#define index_of(place) (place)

#else
// A wide place keeps three sums apart: .x is a cell, .y is the flat index that a map or an argmin sees,
// and .z is the element of an AoSoA array, which lies in block z / WIDTH.
#ifdef __CUDACC__
struct alignas(32) place_t {
    long long x, y, z, w;
};
__device__ place_t operator+(place_t a, place_t b) { return {a.x + b.x, a.y + b.y, a.z + b.z, 0}; }
__device__ place_t operator*(long long times, place_t a) { return {times * a.x, times * a.y, times * a.z, 0}; }
__device__ void operator+=(place_t &a, place_t b) { a = a + b; }
#else
typedef long4 place_t;
#endif
#define cell_of(place) ((place).x + (place).z / WIDTH * BLOCK_STEP + (place).z % WIDTH)
#define index_of(place) ((place).y)
#endif

// Where no single step serves, as for the axes (0, 2) taken together, an axis has several parts, the fastest first.
typedef struct {
    place_t step[MOST_PARTS];
    long part_length[MOST_PARTS];
    long parts;
    long length;
} axis_t;

#if MOST_PARTS == 1
#define along(axis, i) ((long)(i) * (axis).step[0])
#else
// The loop is unrolled, because Mesa 22 reads an array in a kernel's argument correctly only at a constant index.
place_t along(const axis_t axis, long i)
{
#ifdef __CUDACC__
    place_t place = {};
#else
    place_t place = 0;
#endif
#pragma unroll
    for (int part = 0; part < MOST_PARTS; part++) {
        if (part + 1 == axis.parts)
            return place + i * axis.step[part];
        place += i % axis.part_length[part] * axis.step[part];
        i /= axis.part_length[part];
    }
    return place;
}
#endif

value_t load_at(INPUT_ARRAYS, place_t place)
{
    return load_as(in, cell_of(place), index_of(place));
}

#endif

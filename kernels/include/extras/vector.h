// LANES values side by side, which one instruction combines. The lab sets LANES to 1, 4, 8 or 16.
//
//   vector_identity()        IDENTITY in every lane
//   load_vector(in, i)       inputs i to i + LANES - 1; with ALIGNED_INPUT, i must be a multiple of LANES
//   gather_vector(in, ...)   the same for inputs that lie a step apart, if STRIDED is defined
//   combine_vector(a, b)     combine, lane by lane
//   fold_lanes(v)            a tree over the lanes
//   vector_of(values)        a vector from an array of LANES values, and to_values(v, values) the other way
//
// A vector_t is a value_t in which each number has become a vector: for argmax, a float16 of values and a uint16 of
// indices. In problem.h, FOR_EACH_VECTOR(DO) expands to DO(type, member, FROM, combination) for each of them.
#ifndef VECTOR_H
#define VECTOR_H
#include "operator.h"

// A processor's own prefetcher stops at the end of each page. PoCL ignores OpenCL's prefetch(), so this uses Clang's.
// A prefetch reads nothing, and may point past the buffer.
#if defined(PREFETCH_BYTES) && defined(INPUT_LANE)
#define prefetch_after(in, i) __builtin_prefetch((const void *)((size_t)((in) + (i)) + PREFETCH_BYTES))
#else
#define prefetch_after(in, i)
#endif

#if LANES == 1
typedef value_t vector_t;
#define vector_identity() IDENTITY
#define load_vector load
#define combine_vector combine
#define fold_lanes(v) (v)
#define to_values(v, values) (values)[0] = (v)

vector_t gather_vector(INPUT_ARRAYS, long cell, long step, long index, long index_step)
{
    return map_value(read_input(in, cell), index);
}

#else
#define LANES_OF(type) PASTE(type, LANES)
#define CONVERT(type, v) PASTE(convert_, LANES_OF(type))(v)
typedef VECTOR_TYPE vector_t;
#if !VALUE_IS_STRUCT
#define as_numbers(v) CONVERT(VALUE_TYPE, v) // A lane may be narrower than a value_t.
#endif

// A list with DO(x, k) for each lane. k is a hexadecimal digit, as in the component v.sA.
#define EACH_OF_4(DO, x) DO(x, 0), DO(x, 1), DO(x, 2), DO(x, 3)
#define EACH_OF_8(DO, x) EACH_OF_4(DO, x), DO(x, 4), DO(x, 5), DO(x, 6), DO(x, 7)
#define EACH_OF_16(DO, x) \
    EACH_OF_8(DO, x), DO(x, 8), DO(x, 9), DO(x, A), DO(x, B), DO(x, C), DO(x, D), DO(x, E), DO(x, F)
#define EACH_LANE PASTE(EACH_OF_, LANES)

#define VALUE_AT(member, k) values[0x##k] member
#define FROM_VALUES(type, member) (LANES_OF(type))(EACH_LANE(VALUE_AT, member))
#define SET_FROM_VALUES(type, member, FROM, combination) v member = FROM_VALUES(type, member);
vector_t vector_of(const value_t *values)
{
    vector_t v;
    FOR_EACH_VECTOR(SET_FROM_VALUES)
    return v;
}

#define GET_LANE(member, k) values[0x##k] member = v member.s##k
#define GET_LANES(type, member, FROM, combination) EACH_LANE(GET_LANE, member);
void to_values(vector_t v, value_t *values)
{
    FOR_EACH_VECTOR(GET_LANES)
}

#define SET_IDENTITY(type, member, FROM, combination) v member = (type)IDENTITY member;
vector_t vector_identity(void)
{
    vector_t v;
    FOR_EACH_VECTOR(SET_IDENTITY)
    return v;
}

// The lab's own operators are written so that vectors take them. Any other is called for each lane.
#define SET_COMBINATION(type, member, FROM, combination) v member = combination;
#define COMBINE_LANE(unused, k) combine(earlier[0x##k], later[0x##k])
vector_t combine_vector(vector_t a, vector_t b)
{
#if COMBINES_VECTORS
    vector_t v;
    FOR_EACH_VECTOR(SET_COMBINATION)
    return v;
#else
    value_t earlier[LANES], later[LANES];
    to_values(a, earlier);
    to_values(b, later);
    const value_t values[LANES] = {EACH_LANE(COMBINE_LANE, )};
    return vector_of(values);
#endif
}

// Lane k takes the input in `cell + k * step`, which a map or an argmax knows as `index + k * index_step`.
// Without a map, INPUT_LANE is the input's type, and all lanes are converted at once.
#define LANE_NUMBER(unused, k) 0x##k
#define READ_LANE(step, k) read_input(in, cell + 0x##k * step)
#define MAP_LANE(step, k) map_value(READ_LANE(step, k), index + 0x##k * index_step)
#define FROM_INPUT(type, member) CONVERT(type, x)
#define FROM_TRUTH(type, member) CONVERT(type, -(x != (INPUT_LANE)0))
#define FROM_INDEX(type, member) (type)index + (type)index_step * (LANES_OF(type))(EACH_LANE(LANE_NUMBER, ))
#define SET_LOADED(type, member, FROM, combination) v member = FROM(type, member);
vector_t gather_vector(INPUT_ARRAYS, long cell, long step, long index, long index_step)
{
#if !defined(INPUT_LANE) && defined(STRIDED)
    const value_t values[LANES] = {EACH_LANE(MAP_LANE, step)};
#elif !defined(INPUT_LANE)
    const value_t values[LANES] = {EACH_LANE(MAP_LANE, 1)};
#elif defined(STRIDED)
    const LANES_OF(INPUT_LANE) x = (LANES_OF(INPUT_LANE))(EACH_LANE(READ_LANE, step));
#elif defined(ALIGNED_INPUT)
    const LANES_OF(INPUT_LANE) x = *(global const LANES_OF(INPUT_LANE) *)(in + cell);
#else
    prefetch_after(in, cell);
    const LANES_OF(INPUT_LANE) x = LANES_OF(vload)(0, in + cell);
#endif
    vector_t v;
    FOR_EACH_VECTOR(SET_LOADED)
    return v;
}

#define load_vector(in, i) gather_vector(in, i, 1, i, 1)

#define FOLD_4(k) combine(combine(values[k], values[k + 1]), combine(values[k + 2], values[k + 3]))
#define FOLD_8(k) combine(FOLD_4(k), FOLD_4(k + 4))
#define FOLD_16(k) combine(FOLD_8(k), FOLD_8(k + 8))
value_t fold_lanes(vector_t v)
{
    value_t values[LANES];
    to_values(v, values);
    return LANES_OF(FOLD_)(0);
}
#endif

#endif

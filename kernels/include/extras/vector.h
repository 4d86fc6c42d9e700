// LANES values side by side, which one instruction combines. The lab sets LANES to 1, 4, 8 or 16.
//
//   vector_identity()              IDENTITY in every lane
//   load_vector(in, i)             inputs i to i + LANES - 1; with ALIGNED_INPUT, i must be a multiple of LANES
//   gather_vector(in, ...)         the same for inputs that lie a step apart, if STRIDED is defined
//   combine_vector(a, b)           combine, lane by lane
//   combine_vector_in_order(a, b)  the same if b's inputs come after a's, so that a tie needs no look at the indices
//   merge_neighbours(a, b)         lanes 0 and 1 combined, then 2 and 3, and so on through a and then b
//   fold_lanes(v)                  a tree over the lanes
//   pick_lanes(a, b, ...)          a shuffle of 8 lanes: the numbers 0 to 7 pick those of a, and 8 to 15 those of b
//   vector_of(values)              a vector from an array of LANES values, and to_values(v, values) the other way
//
// A vector_t is a value_t in which each number has become a vector: for argmax, a float16 of values and a uint16 of
// indices. In problem.h, FOR_EACH_VECTOR(DO) expands to DO(type, member, FROM, any_order, in_order) for each of these.
// FROM says how it is loaded. The last two are the member's value when the vectors a and b are combined.
#ifndef VECTOR_H
#define VECTOR_H
#include "operator.h"

// A call would pass its vectors through memory.
#define INLINE __attribute__((always_inline))

// A processor's own prefetcher stops at the end of each page. PoCL ignores OpenCL's prefetch(), so this uses Clang's.
// A prefetch reads nothing, and may point past the buffer.
#if !defined(FOR_EACH_ARRAY) && !defined(INPUT_AT)
#define FOR_EACH_ARRAY(DO, i) DO(in, i)
#endif
#if defined(PREFETCH_BYTES) && defined(FOR_EACH_ARRAY) && LANES > 1
#define PREFETCH(array, i) __builtin_prefetch((const void *)((size_t)array + (i) * sizeof(*array)));
#define prefetch_input(in, i) FOR_EACH_ARRAY(PREFETCH, i)
#define prefetch_after(in, i) FOR_EACH_ARRAY(PREFETCH, (i) + PREFETCH_BYTES / sizeof(input_t))
#else
#define prefetch_input(in, i)
#define prefetch_after(in, i)
#endif

#if LANES == 1
typedef value_t vector_t;
#define vector_identity() IDENTITY
#define load_vector load
#define combine_vector combine
#define combine_vector_in_order combine
#define merge_neighbours combine
#define fold_lanes(v) (v)
#define to_values(v, values) (values)[0] = (v)

INLINE vector_t gather_vector(INPUT_ARRAYS, long cell, long step, long index, long index_step)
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

// The body of a function that returns a vector, each of whose members is set by SET.
#define RETURN_VECTOR(SET) vector_t v; FOR_EACH_VECTOR(SET) return v

#define SET_IDENTITY(type, member, FROM, any_order, in_order) v member = (type)IDENTITY member;
INLINE vector_t vector_identity(void) { RETURN_VECTOR(SET_IDENTITY); }

#define VALUE_AT(member, k) values[0x##k] member
#define SET_VALUES(type, member, FROM, any_order, in_order) v member = (LANES_OF(type))(EACH_LANE(VALUE_AT, member));
INLINE vector_t vector_of(const value_t *values) { RETURN_VECTOR(SET_VALUES); }

#define GET_LANE(member, k) values[0x##k] member = v member.s##k
#define GET_LANES(type, member, FROM, any_order, in_order) EACH_LANE(GET_LANE, member);
INLINE void to_values(vector_t v, value_t *values) { FOR_EACH_VECTOR(GET_LANES) }

// Combining. The lab's own operators are written so that vectors take them. Any other is called for each lane.
#if COMBINES_VECTORS
#define SET_ANY_ORDER(type, member, FROM, any_order, in_order) v member = any_order;
#define SET_IN_ORDER(type, member, FROM, any_order, in_order) v member = in_order;
INLINE vector_t combine_vector(vector_t a, vector_t b) { RETURN_VECTOR(SET_ANY_ORDER); }
INLINE vector_t combine_vector_in_order(vector_t a, vector_t b) { RETURN_VECTOR(SET_IN_ORDER); }
#else
#define COMBINE_LANE(unused, k) combine(earlier[0x##k], later[0x##k])
#define combine_vector_in_order combine_vector
INLINE vector_t combine_vector(vector_t a, vector_t b)
{
    value_t earlier[LANES], later[LANES];
    to_values(a, earlier);
    to_values(b, later);
    const value_t values[LANES] = {EACH_LANE(COMBINE_LANE, )};
    return vector_of(values);
}
#endif

#define SPLIT(type, member, FROM, any_order, in_order)            \
    left member = (LANES_OF(type))(a member.even, b member.even); \
    right member = (LANES_OF(type))(a member.odd, b member.odd);
INLINE vector_t merge_neighbours(vector_t a, vector_t b)
{
    vector_t left, right;
    FOR_EACH_VECTOR(SPLIT)
    return combine_vector(left, right);
}

INLINE value_t fold_lanes(vector_t v)
{
#pragma unroll
    for (int left = LANES; left > 1; left /= 2)
        v = merge_neighbours(v, vector_identity());
    value_t values[LANES];
    to_values(v, values);
    return values[0];
}

#if LANES == 8
#define PICKED(name, k) both.lane[name##k]
#define SET_PICKED(type, member, FROM, any_order, in_order)                                       \
    {                                                                                             \
        const union { LANES_OF(type) vectors[2]; type lane[16]; } both = {{a member, b member}}; \
        v member = (LANES_OF(type))(EACH_LANE(PICKED, k));                                        \
    }
INLINE vector_t pick_lanes(vector_t a, vector_t b, int k0, int k1, int k2, int k3, int k4, int k5, int k6, int k7)
{
    RETURN_VECTOR(SET_PICKED);
}
#endif

// Loading. Lane k takes the input in `cell + k * step`, which a map or an argmax knows as `index + k * index_step`.
#ifdef STRIDED
#define CELL(k) (cell + (k) * step)
#else
#define CELL(k) (cell + (k))
#endif

#ifdef INPUT_LANE // The input is an array of numbers of this type.
typedef LANES_OF(INPUT_LANE) inputs_t;
typedef inputs_t __attribute__((aligned(sizeof(input_t)))) unaligned_inputs_t;
#define READ_LANE(unused, k) ((volatile global const input_t *)in)[CELL(0x##k)]
#define INPUT_OF_LANE(k) ((const input_t *)&x)[k]

INLINE inputs_t load_inputs(global const input_t *in, long cell, long step)
{
#if defined(STRIDED) // Without volatile this becomes a gather instruction, which takes four times as long on an EPYC.
    return (inputs_t)(EACH_LANE(READ_LANE, ));
#elif defined(ALIGNED_INPUT)
    return *(global const inputs_t *)(in + cell);
#else // This is what vload does, but PoCL would split that into small loads.
    return *(global const unaligned_inputs_t *)(in + cell);
#endif
}
#else
#define INPUT_OF_LANE(k) read_input(in, CELL(k))
#endif

#define LANE_NUMBER(unused, k) 0x##k
#define FROM_INPUT(type) CONVERT(type, x)
#define FROM_TRUTH(type) CONVERT(type, -(x != (input_t)0))
#define FROM_INDEX(type) (type)index + (type)index_step * (LANES_OF(type))(EACH_LANE(LANE_NUMBER, ))
#define SET_LOADED(type, member, FROM, any_order, in_order) v member = FROM(type);
#define SET_LANE(type, member, FROM, any_order, in_order) ((type *)&v member)[k] = value member;

INLINE vector_t gather_vector(INPUT_ARRAYS, long cell, long step, long index, long index_step)
{
#ifdef INPUT_LANE
    const inputs_t x = load_inputs(in, cell, step);
#endif
#if MAPS_EACH_LANE // A map is written for one input. A CPU's compiler vectorises the loop, unless it is unrolled first.
    vector_t v;
#ifdef VECTORIZE
#pragma clang loop vectorize_width(LANES) interleave_count(1) unroll(disable)
#else
#pragma unroll
#endif
    for (int k = 0; k < LANES; k++) {
        const value_t value = map_value(INPUT_OF_LANE(k), index + k * index_step);
        FOR_EACH_VECTOR(SET_LANE)
    }
    return v;
#else
    RETURN_VECTOR(SET_LOADED);
#endif
}

INLINE vector_t load_vector(INPUT_ARRAYS, ulong i)
{
    prefetch_after(in, i);
    return gather_vector(in, i, 1, i, 1);
}
#endif

#endif

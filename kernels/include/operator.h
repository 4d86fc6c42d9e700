// Level 1, the operator, which makes every kernel generic. The lab writes problem.h for each problem. It defines:
//
//   input_t          the type of the input's elements
//   value_t          the type that is combined: a number or a struct
//   IDENTITY         the value that changes nothing: 0 for a sum, infinity for a minimum
//   combine(a, b)    the associative operator; a is the earlier operand
//   map_value(x, i)  turns the input x at index i into a value
//
// It also states facts for kernels that specialise: OPERATOR_SUM and its like, VALUE_TYPE, VALUE_BYTES,
// VALUE_IS_FLOAT, IS_COMMUTATIVE, INPUT_IS_VALUE, and FOR_EACH_SCALAR, which visits the fields of a struct.
#ifndef OPERATOR_H
#define OPERATOR_H

#ifndef __CUDACC__
// Fusing a * b + c would round differently from one device to the next.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#endif
#include "problem.h"

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// The parameter that holds the input. Where each field of a struct has its own array, the lab lists them all here.
#ifndef INPUT_ARRAYS
#define INPUT_ARRAYS global const input_t *in
#endif

// Such an input, or a map of the index alone, has no array `in`: the lab then says how to compute input i.
#ifdef INPUT_AT
#define read_input(in, i) INPUT_AT(i)
#else
#define read_input(in, i) (in)[i]
#endif

// Input i, as a value.
value_t load(INPUT_ARRAYS, ulong i)
{
#if INPUT_IS_VALUE
    return read_input(in, i);
#else
    return map_value(read_input(in, i), i);
#endif
}

#endif

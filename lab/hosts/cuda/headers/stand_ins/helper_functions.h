// The stopwatch, the command line and the comparisons of NVIDIA's samples.
#pragma once
#include <assert.h>
#include <math.h>

#include "helper_string.h"
#include "helper_timer.h"

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

// `share` is the part of the values that may differ by more than `epsilon`.
template <class T, class S> bool compareData(const T *expected, const T *data, unsigned count, S epsilon, float share) {
    unsigned wrong = 0;
    for (unsigned k = 0; k < count; k++) wrong += !(fabs((double)expected[k] - (double)data[k]) <= epsilon);
    return !wrong || wrong < count * share;
}
template <class T, class S> bool sdkWriteFile(const char *name, const T *data, unsigned count, S epsilon, bool, bool appends = false) {
    FILE *file = fopen(name, appends ? "a" : "w");
    if (!file) return false;
    fprintf(file, "# %g\n", (double)epsilon);
    for (unsigned k = 0; k < count; k++) fprintf(file, "%g ", (double)data[k]);
    return fputc('\n', file), !fclose(file);
}
inline bool sdkCompareL2fe(const float *expected, const float *data, unsigned count, float epsilon) {
    double error = 0, size = 0;
    for (unsigned k = 0; k < count; k++) error += pow(expected[k] - data[k], 2), size += pow(expected[k], 2);
    return sqrt(error) < epsilon * sqrt(size);
}

// The lab's runtime is C++, so a C file that calls it is built as C++. As in C, what malloc gives needs no cast.
#pragma once

struct __lab_memory {
    void *start;
    template <class T> operator T *() const { return (T *)start; }
    explicit operator bool() const { return start; }
};
#define malloc(...) __lab_memory{malloc(__VA_ARGS__)}
#define calloc(...) __lab_memory{calloc(__VA_ARGS__)}
#define realloc(...) __lab_memory{realloc(__VA_ARGS__)}
#define restrict __restrict__

// OpenMP with one thread. Its pragmas are ignored. This is C too.
#pragma once
#include <time.h>

static inline double omp_get_wtime(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
static inline double omp_get_wtick(void) { return 1e-9; }
static inline int omp_get_thread_num(void) { return 0; }
static inline int omp_get_num_threads(void) { return 1; }
static inline int omp_get_max_threads(void) { return 1; }
static inline int omp_get_num_procs(void) { return 1; }
static inline void omp_set_num_threads(int count) {}
static inline void omp_set_dynamic(int is_on) {}

// The part of libwb that the labs of "Programming Massively Parallel Processors" use, for vectors and matrices.
// A file of data starts with a line that has its length, or its rows and columns.
#pragma once
#include "helper_timer.h"

[[noreturn]] inline void __wb_stop(const char *what, const char *name = "") {
    fprintf(stderr, "wb: %s%s\n", what, name);
    exit(EXIT_FAILURE);
}

// Arguments: -i INPUT,INPUT -e EXPECTED -o OUTPUT -t TYPE. Files without an option are inputs.

struct wbArg_t { int inputCount; char *inputFiles[64], *expectedOutput, *outputFile, *type; };
inline wbArg_t wbArg_read(int argc, char **argv) {
    wbArg_t args = {};
    for (int k = 1; k < argc; k++) {
        const char option = argv[k][0] == '-' && k + 1 < argc ? argv[k++][1] : 'i';
        if (option == 'e') args.expectedOutput = argv[k];
        if (option == 'o') args.outputFile = argv[k];
        if (option == 't') args.type = argv[k];
        if (option == 'i')
            for (char *name = strtok(strdup(argv[k]), ","); name && args.inputCount < 64; name = strtok(nullptr, ","))
                args.inputFiles[args.inputCount++] = name;
    }
    return args;
}
inline int wbArg_getInputCount(const wbArg_t &args) { return args.inputCount; }
inline char *wbArg_getExpectedOutputFile(const wbArg_t &args) { return args.expectedOutput; }
inline char *wbArg_getOutputFile(const wbArg_t &args) { return args.outputFile; }
inline char *wbArg_getType(const wbArg_t &args) { return args.type; }
inline char *wbArg_getInputFile(const wbArg_t &args, int k) {
    if (k >= args.inputCount) __wb_stop("an input file is missing. End the command with: -- -i input0.raw -e output.raw");
    return args.inputFiles[k];
}

// Files

template <class T> T *__wb_read(const char *name, int *rows, int *columns) {
    FILE *file = fopen(name, "r");
    if (!file) __wb_stop("cannot open ", name);
    char first[256] = "";
    fgets(first, sizeof first, file);
    *columns = 1;
    const int mark = strncmp(first, "\xEF\xBB\xBF", 3) ? 0 : 3;
    if (sscanf(first + mark, "%d%*[ ,\t]%d", rows, columns) < 1 || *rows < 0 || *columns < 0)
        __wb_stop("the first line must give the number of values, in ", name);
    const size_t count = (size_t)*rows * *columns;
    T *values = (T *)malloc(count * sizeof(T) + 1);
    for (size_t k = 0; k < count; k++) {
        double value;
        if (!values || fscanf(file, "%lf ,", &value) != 1) __wb_stop("there are fewer numbers than the first line says, in ", name);
        values[k] = value;
    }
    fclose(file);
    return values;
}
inline void *wbImport(const char *name, int *rows, int *columns, const char *type = "Real") {
    int height, width;
    void *values = strcmp(type, "Integer") ? (void *)__wb_read<float>(name, &height, &width) : __wb_read<int>(name, &height, &width);
    if (rows) *rows = columns ? height : height * width;
    if (columns) *columns = width;
    return values;
}
inline void *wbImport(const char *name, int *count, const char *type = "Real") { return wbImport(name, count, nullptr, type); }
template <class T> void wbExport(const char *name, const T *values, int rows, int columns = 1) {
    FILE *file = fopen(name, "w");
    if (!file) __wb_stop("cannot write ", name);
    fprintf(file, columns == 1 ? "%d\n" : "%d %d\n", rows, columns);
    for (int k = 0; k < rows * columns; k++) fprintf(file, "%.10g%c", (double)values[k], (k + 1) % columns ? ' ' : '\n');
    fclose(file);
}

// Integers must be equal. Other numbers may differ by a thousandth of their size, or by 0.005.
template <class T> bool wbSolution(const wbArg_t &args, const T *values, int rows, int columns = 1) {
    if (args.outputFile) wbExport(args.outputFile, values, rows, columns);
    if (!args.expectedOutput) return printf("The solution is not checked: name the expected output with -e.\n"), false;
    int height, width;
    double *expected = __wb_read<double>(args.expectedOutput, &height, &width);
    int k = 0, count = height * width;
    if (count != rows * columns) return printf("The solution is NOT correct: it has %d values, not %d.\n", rows * columns, count), false;
    while (k < count && fabs(values[k] - expected[k]) <= (T(0.5) ? fmax(5e-3, 1e-3 * fabs(expected[k])) : 0)) k++;
    if (k == count) printf("The solution is correct.\n");
    else printf("The solution is NOT correct: value %d is %.10g, and %.10g is expected.\n", k, (double)values[k], expected[k]);
    free(expected);
    return k == count;
}

// Logs and timers. Their first argument is a bare word, such as TRACE or Compute.

template <class T> auto __wb_print(const T &text, int) -> decltype(void(text.c_str())) { fputs(text.c_str(), stdout); }
template <class T> void __wb_print(const T &value, long) {
    if constexpr (std::is_convertible_v<T, const char *>) fputs(value, stdout);
    else if constexpr (std::is_pointer_v<T>) printf("%p", value);
    else if constexpr (std::is_same_v<T, char>) putchar(value);
    else if constexpr (std::is_floating_point_v<T>) printf("%g", (double)value);
    else printf("%lld", (long long)value);
}
template <class... Parts> void __wb_log(const char *level, const Parts &...parts) {
    printf("[%s] ", level), (__wb_print(parts, 0), ...), putchar('\n');
}
#define wbLog(level, ...) __wb_log(#level, __VA_ARGS__)

inline StopWatchInterface __wb_timers[16];
inline unsigned __wb_depth;
#define wbTime_start(kind, ...) (__wb_timers[++__wb_depth % 16].start())
#define wbTime_stop(kind, ...) __wb_time(#kind, __VA_ARGS__)
template <class... Parts> void __wb_time(const char *kind, const Parts &...parts) {
    StopWatchInterface &timer = __wb_timers[__wb_depth-- % 16];
    __wb_log(kind, parts..., " (", timer.getTime(), " ms)");
}
#define wbAssert(...) assert(__VA_ARGS__)
#define wbMalloc(bytes) malloc(bytes)
#define wbFree(pointer) free(pointer)

// CUB's reductions, scans, loads and stores. They give CUB's results and ask for its barriers between uses,
// but they are the lab's own code, with one algorithm whichever is named.

namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

struct Sum { template <class T> constexpr T operator()(T a, T b) const { return a + b; } };
struct Min { template <class T> constexpr T operator()(T a, T b) const { return b < a ? b : a; } };
struct Max { template <class T> constexpr T operator()(T a, T b) const { return a < b ? b : a; } };

template <class K, class V> struct KeyValuePair {
    typedef K Key;
    typedef V Value;
    K key;
    V value;
    KeyValuePair() = default;
    constexpr KeyValuePair(K key, V value) : key(key), value(value) {}
};
// Of equal values, the one with the lower key wins.
#define __ARGUMENT_OF(NAME, OP) \
    struct NAME { \
        template <class Pair> constexpr Pair operator()(const Pair &a, const Pair &b) const { \
            return b.value OP a.value || (a.value == b.value && b.key < a.key) ? b : a; \
        } \
    };
__ARGUMENT_OF(ArgMin, <)
__ARGUMENT_OF(ArgMax, >)

// Stands for an argument that was left out.
struct __none {};
template <class Op, class T> __device__ auto __as_operator(Op *op, T *x) -> decltype((*op)(*x, *x), char());
__device__ long __as_operator(...);
template <class Op, class T> constexpr bool __is_operator = sizeof(__as_operator((Op *)0, (T *)0)) == 1;

// With no initial value, the first result of an exclusive scan is undefined.
template <class T> __device__ T __initial(T first) { return first; }
template <class T> __device__ T __initial(__none) { T first_of_an_exclusive_scan; return first_of_an_exclusive_scan; }

// A class of a block takes its shared memory from the caller, or else has its own.
#define __WITH_STORAGE(NAME) \
    TempStorage &storage; \
    static __device__ TempStorage &own() { __shared__ TempStorage temp_storage; return temp_storage; } \
    __device__ NAME() : storage(own()) {} \
    __device__ NAME(TempStorage &storage) : storage(storage) {}

// The forms of a scan: after the input and the output, there may be an initial value. After the operator, there may
// be a place for the total, or a function that turns the total into the initial value.
#define __SCANS(KIND, IS_INCLUSIVE, ...) \
    template <class In, class Out, class Third, class... Rest> \
    __device__ void KIND##Scan(In &&x, Out &out, Third third, Rest &&...rest) { \
        if constexpr (__is_operator<Third, T>) scan<IS_INCLUSIVE>(x, out, __none(), third, rest...); \
        else scan<IS_INCLUSIVE>(x, out, T(third), rest...); \
    } \
    template <class In, class Out, class... Rest> __device__ void KIND##Sum(In &&x, Out &out, Rest &...rest) { \
        scan<IS_INCLUSIVE>(x, out, __VA_ARGS__, cub::Sum(), rest...); \
    }

template <int N> __device__ unsigned __warp_mask() {
    static_assert(N <= 32 && !(N & (N - 1)), "the simulator does not run a warp of CUB that is no power of two");
    return ~0u >> (32 - N) << (__lane_id() & ~(N - 1));
}

template <int K, class T, class Op> __device__ T __fold(const T (&items)[K], Op op) {
    T x = items[0];
    for (int k = 1; k < K; k++) x = op(x, items[k]);
    return x;
}

// Only the first lane gets the result.
template <int N, class T, class Op> __device__ T __warp_reduce(T x, Op op, int valid) {
    const int lane = __lane_id() % N;
    for (int by = 1; by < N; by *= 2) {
        T later = __shfl_down_any_sync(__warp_mask<N>(), x, by, N);
        if (lane % (2 * by) == 0 && lane + by < valid) x = op(x, later);
    }
    return x;
}

template <int N, class T, class Op> __device__ T __warp_scan(T x, Op op) {
    for (int by = 1; by < N; by *= 2) {
        T before = __shfl_up_any_sync(__warp_mask<N>(), x, by, N);
        if (__lane_id() % N >= by) x = op(before, x);
    }
    return x;
}

template <class T, int N = 32> struct WarpReduce {
    struct TempStorage {};
    __device__ WarpReduce(TempStorage &) {}
    template <class Op> __device__ T Reduce(T x, Op op, int valid = N) { return __warp_reduce<N>(x, op, valid); }
    __device__ T Sum(T x, int valid = N) { return Reduce(x, cub::Sum(), valid); }
    __device__ T Min(T x, int valid = N) { return Reduce(x, cub::Min(), valid); }
    __device__ T Max(T x, int valid = N) { return Reduce(x, cub::Max(), valid); }
    template <int K, class Op> __device__ T Reduce(T (&items)[K], Op op) { return Reduce(__fold(items, op), op); }
    template <int K> __device__ T Sum(T (&items)[K]) { return Reduce(items, cub::Sum()); }
};

template <class T, int N = 32> struct WarpScan {
    struct TempStorage {};
    __device__ WarpScan(TempStorage &) {}
    __device__ T Broadcast(T x, unsigned lane) { return __shfl_any_sync(__warp_mask<N>(), x, lane, N); }
    template <bool IS_INCLUSIVE, class First, class Op, class... Total>
    __device__ void scan(T x, T &out, First first, Op op, Total &...total) {
        x = __warp_scan<N>(x, op);
        ((total = Broadcast(x, N - 1)), ...);
        if constexpr (!__is_same(First, __none)) x = op(first, x);
        if constexpr (!IS_INCLUSIVE) x = __shfl_up_any_sync(__warp_mask<N>(), x, 1, N);
        out = IS_INCLUSIVE || __lane_id() % N ? x : __initial<T>(first);
    }
    __SCANS(Inclusive, true, __none()) __SCANS(Exclusive, false, T{})
    template <class Op> __device__ void Scan(T x, T &inclusive, T &exclusive, Op op) {
        InclusiveScan(x, inclusive, op);
        ExclusiveScan(x, exclusive, op);
    }
    template <class Op> __device__ void Scan(T x, T &inclusive, T &exclusive, T first, Op op) {
        InclusiveScan(x, inclusive, first, op);
        ExclusiveScan(x, exclusive, first, op);
    }
};

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1> struct BlockReduce {
    struct TempStorage { T warps[(X * Y * Z + 31) / 32]; };
    __WITH_STORAGE(BlockReduce)

    template <class Op> __device__ T Reduce(T x, Op op, int valid = X * Y * Z) {
        const int rank = __thread_rank();
        valid = min(valid, X * Y * Z);
        x = __warp_reduce<32>(x, op, valid - rank / 32 * 32);
        if (rank % 32 == 0) storage.warps[rank / 32] = x;
        __syncthreads();
        for (int warp = 1; rank == 0 && warp * 32 < valid; warp++) x = op(x, storage.warps[warp]);
        return x;
    }
    template <int K, class Op> __device__ T Reduce(T (&items)[K], Op op) { return Reduce(__fold(items, op), op); }
    __device__ T Sum(T x, int valid = X * Y * Z) { return Reduce(x, cub::Sum(), valid); }
    template <int K> __device__ T Sum(T (&items)[K]) { return Reduce(items, cub::Sum()); }
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1> struct BlockScan {
    static constexpr int THREADS = X * Y * Z, WARPS = (THREADS + 31) / 32;
    struct TempStorage { T warps[WARPS], prefix; };
    __WITH_STORAGE(BlockScan)

    // What comes before this thread's items. The first thread has nothing before it, and must not use the result.
    template <int K, class Op> __device__ T prefix(const T (&items)[K], Op op, T &total) {
        const int rank = __thread_rank();
        T x = __warp_scan<32>(__fold(items, op), op);
        if (rank % 32 == 31 || rank == THREADS - 1) storage.warps[rank / 32] = x;
        x = __shfl_up_any_sync(~0u, x, 1);
        __syncthreads();
        total = storage.warps[0];
        for (int warp = 1; warp < WARPS; warp++) {
            if (warp == rank / 32) x = rank % 32 ? op(total, x) : total;
            total = op(total, storage.warps[warp]);
        }
        return x;
    }
    template <bool IS_INCLUSIVE, int K, class First, class Op>
    __device__ void finish(const T (&items)[K], T (&out)[K], First first, Op op, T x) {
        constexpr bool has_first = !__is_same(First, __none);
        const bool starts = !has_first && !__thread_rank();
        if (!__thread_rank()) x = __initial<T>(first);
        else if constexpr (has_first) x = op(first, x);
        for (int k = 0; k < K; k++) {
            const T item = items[k];
            if (!IS_INCLUSIVE) out[k] = x;
            if (IS_INCLUSIVE || k + 1 < K) x = starts && !k ? item : op(x, item);
            if (IS_INCLUSIVE) out[k] = x;
        }
    }
    template <bool IS_INCLUSIVE, int K, class First, class Op>
    __device__ void scan(const T (&items)[K], T (&out)[K], First first, Op op, T &total) {
        finish<IS_INCLUSIVE>(items, out, first, op, prefix(items, op, total));
    }
    template <bool IS_INCLUSIVE, int K, class First, class Op>
    __device__ void scan(const T (&items)[K], T (&out)[K], First first, Op op) {
        T total;
        scan<IS_INCLUSIVE>(items, out, first, op, total);
    }
    // The whole first warp calls the function, and the result of its first lane counts.
    template <bool IS_INCLUSIVE, int K, class First, class Op, class Callback>
    __device__ void scan(const T (&items)[K], T (&out)[K], First, Op op, Callback &callback) {
        T total;
        if (!__thread_rank()) storage.prefix = items[0];  // So that a missing barrier after the last use shows.
        const T x = prefix(items, op, total);
        if (__thread_rank() < 32) {
            const T first = callback(total);
            if (!__thread_rank()) storage.prefix = first;
        }
        __syncthreads();
        finish<IS_INCLUSIVE>(items, out, storage.prefix, op, x);
    }
    template <bool IS_INCLUSIVE, class First, class Op, class... Last>
    __device__ void scan(T x, T &out, First first, Op op, Last &...last) {
        T items[1] = {x};
        scan<IS_INCLUSIVE>(items, items, first, op, last...);
        out = items[0];
    }
    __SCANS(Inclusive, true, __none()) __SCANS(Exclusive, false, T{})
};

// Moves K items a thread. An algorithm that transposes passes them through shared memory, between barriers.
template <class T, int THREADS, int K, int ALGORITHM> struct __tile {
    static constexpr bool TRANSPOSES = ALGORITHM >= BLOCK_LOAD_TRANSPOSE;
    static constexpr int SIZE = THREADS * K;
    struct TempStorage { T items[TRANSPOSES ? SIZE : 1]; };
    __WITH_STORAGE(__tile)
    static __device__ int blocked(int k) { return __thread_rank() * K + k; }
    static __device__ int in_memory(int k) {
        return TRANSPOSES || ALGORITHM == BLOCK_LOAD_STRIPED ? k * THREADS + __thread_rank() : blocked(k);
    }
};

template <class T, int X, int K, BlockLoadAlgorithm A = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1>
struct BlockLoad : __tile<T, X * Y * Z, K, A> {
    typedef __tile<T, X * Y * Z, K, A> Tile;
    using Tile::Tile;
    template <class In> __device__ void Load(In in, T (&items)[K], int valid = Tile::SIZE) {
        for (int k = 0; k < K; k++)
            if (const int i = Tile::in_memory(k); i < valid) (Tile::TRANSPOSES ? this->storage.items[i] : items[k]) = in[i];
        if constexpr (Tile::TRANSPOSES) {
            __syncthreads();
            for (int k = 0; k < K; k++)
                if (Tile::blocked(k) < valid) items[k] = this->storage.items[Tile::blocked(k)];
        }
    }
    template <class In, class Other> __device__ void Load(In in, T (&items)[K], int valid, Other other) {
        for (int k = 0; k < K; k++) items[k] = other;
        Load(in, items, valid);
    }
};

template <class T, int X, int K, BlockStoreAlgorithm A = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1>
struct BlockStore : __tile<T, X * Y * Z, K, A> {
    typedef __tile<T, X * Y * Z, K, A> Tile;
    using Tile::Tile;
    template <class Out> __device__ void Store(Out out, T (&items)[K], int valid = Tile::SIZE) {
        if constexpr (Tile::TRANSPOSES) {
            for (int k = 0; k < K; k++) this->storage.items[Tile::blocked(k)] = items[k];
            __syncthreads();
        }
        for (int k = 0; k < K; k++)
            if (const int i = Tile::in_memory(k); i < valid) out[i] = Tile::TRANSPOSES ? this->storage.items[i] : items[k];
    }
};

}

// CUB's reductions and scans of a warp and of a block. They give CUB's results and ask for its barriers between uses,
// but they are the lab's own code, with one algorithm whichever is named.

namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

struct Sum { template <class T> __device__ T operator()(T a, T b) const { return a + b; } };
struct Min { template <class T> __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
struct Max { template <class T> __device__ T operator()(T a, T b) const { return a < b ? b : a; } };

template <int N> __device__ unsigned __warp_mask() {
    static_assert(N <= 32 && !(N & (N - 1)), "the simulator does not run a warp of CUB that is no power of two");
    return ~0u >> (32 - N) << (__lane_id() & ~(N - 1));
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
};

template <class T, int N = 32> struct WarpScan {
    struct TempStorage {};
    __device__ WarpScan(TempStorage &) {}
    __device__ T Broadcast(T x, unsigned lane) { return __shfl_any_sync(__warp_mask<N>(), x, lane, N); }
    template <class Op> __device__ void InclusiveScan(T x, T &out, Op op) { out = __warp_scan<N>(x, op); }
    template <class Op> __device__ void InclusiveScan(T x, T &out, Op op, T &total) {
        InclusiveScan(x, out, op);
        total = Broadcast(out, N - 1);
    }
    template <class Op> __device__ void ExclusiveScan(T x, T &out, T first, Op op, T &total) {
        InclusiveScan(x, x, op, total);
        T before = __shfl_up_any_sync(__warp_mask<N>(), x, 1, N);
        out = __lane_id() % N ? op(first, before) : first;
    }
    template <class Op> __device__ void ExclusiveScan(T x, T &out, T first, Op op) { ExclusiveScan(x, out, first, op, x); }
    __device__ void InclusiveSum(T x, T &out) { InclusiveScan(x, out, Sum()); }
    __device__ void InclusiveSum(T x, T &out, T &total) { InclusiveScan(x, out, Sum(), total); }
    __device__ void ExclusiveSum(T x, T &out) { ExclusiveScan(x, out, T{}, Sum()); }
    __device__ void ExclusiveSum(T x, T &out, T &total) { ExclusiveScan(x, out, T{}, Sum(), total); }
};

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1> struct BlockReduce {
    struct TempStorage { T warps[(X * Y * Z + 31) / 32]; };
    TempStorage &storage;
    static __device__ TempStorage &own() { __shared__ TempStorage temp_storage; return temp_storage; }
    __device__ BlockReduce() : storage(own()) {}
    __device__ BlockReduce(TempStorage &storage) : storage(storage) {}

    template <class Op> __device__ T Reduce(T x, Op op, int valid = X * Y * Z) {
        const int rank = __thread_rank();
        valid = min(valid, X * Y * Z);
        x = __warp_reduce<32>(x, op, valid - rank / 32 * 32);
        if (rank % 32 == 0) storage.warps[rank / 32] = x;
        __syncthreads();
        for (int warp = 1; rank == 0 && warp * 32 < valid; warp++) x = op(x, storage.warps[warp]);
        return x;
    }
    template <int K, class Op> __device__ T Reduce(T (&items)[K], Op op) {
        T x = items[0];
        for (int k = 1; k < K; k++) x = op(x, items[k]);
        return Reduce(x, op);
    }
    __device__ T Sum(T x, int valid = X * Y * Z) { return Reduce(x, cub::Sum(), valid); }
    template <int K> __device__ T Sum(T (&items)[K]) { return Reduce(items, cub::Sum()); }
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1> struct BlockScan {
    static constexpr int THREADS = X * Y * Z, WARPS = (THREADS + 31) / 32;
    struct TempStorage { T warps[WARPS]; };
    TempStorage &storage;
    static __device__ TempStorage &own() { __shared__ TempStorage temp_storage; return temp_storage; }
    __device__ BlockScan() : storage(own()) {}
    __device__ BlockScan(TempStorage &storage) : storage(storage) {}

    // What comes before this thread's items. The first thread has nothing before it, and must not use the result.
    template <int K, class Op> __device__ T prefix(T (&items)[K], Op op, T &total) {
        const int rank = __thread_rank();
        T x = items[0];
        for (int k = 1; k < K; k++) x = op(x, items[k]);
        x = __warp_scan<32>(x, op);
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
    template <int K, class Op> __device__ void InclusiveScan(T (&items)[K], T (&out)[K], Op op, T &total) {
        T x = prefix(items, op, total);
        for (int k = 0; k < K; k++) out[k] = x = k || __thread_rank() ? op(x, items[k]) : items[k];
    }
    template <int K, class Op> __device__ void ExclusiveScan(T (&items)[K], T (&out)[K], T first, Op op, T &total) {
        T x = prefix(items, op, total);
        x = __thread_rank() ? op(first, x) : first;
        for (int k = 0; k < K; k++) {
            T item = items[k];
            out[k] = x;
            if (k + 1 < K) x = op(x, item);
        }
    }
    template <class Op> __device__ void InclusiveScan(T x, T &out, Op op, T &total) {
        T items[1] = {x};
        InclusiveScan(items, items, op, total);
        out = items[0];
    }
    template <class Op> __device__ void ExclusiveScan(T x, T &out, T first, Op op, T &total) {
        T items[1] = {x};
        ExclusiveScan(items, items, first, op, total);
        out = items[0];
    }
    template <class In, class Out, class Op> __device__ void InclusiveScan(In &&x, Out &out, Op op) {
        T total;
        InclusiveScan(x, out, op, total);
    }
    template <class In, class Out, class Op> __device__ void ExclusiveScan(In &&x, Out &out, T first, Op op) {
        T total;
        ExclusiveScan(x, out, first, op, total);
    }
    template <class In, class Out> __device__ void InclusiveSum(In &&x, Out &out) { InclusiveScan(x, out, Sum()); }
    template <class In, class Out> __device__ void ExclusiveSum(In &&x, Out &out) { ExclusiveScan(x, out, T{}, Sum()); }
    template <class In, class Out> __device__ void InclusiveSum(In &&x, Out &out, T &total) {
        InclusiveScan(x, out, Sum(), total);
    }
    template <class In, class Out> __device__ void ExclusiveSum(In &&x, Out &out, T &total) {
        ExclusiveScan(x, out, T{}, Sum(), total);
    }
};

}

// The atomics and fences of libcu++. A function whose name starts with __cl_ is OpenCL's, whose orders and scopes
// these are.

template <class T> __device__ T __cl_atomic_load_explicit(const T *, int, int) __AS(atomic_load_explicit, --ii);
template <class T> __device__ void __cl_atomic_store_explicit(T *, T, int, int) __AS(atomic_store_explicit, ---ii);
template <class T> __device__ T __cl_atomic_exchange_explicit(T *, T, int, int) __AS(atomic_exchange_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_add_explicit(T *, T, int, int) __AS(atomic_fetch_add_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_sub_explicit(T *, T, int, int) __AS(atomic_fetch_sub_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_min_explicit(T *, T, int, int) __AS(atomic_fetch_min_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_max_explicit(T *, T, int, int) __AS(atomic_fetch_max_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_and_explicit(T *, T, int, int) __AS(atomic_fetch_and_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_or_explicit(T *, T, int, int) __AS(atomic_fetch_or_explicit, ---ii);
template <class T> __device__ T __cl_atomic_fetch_xor_explicit(T *, T, int, int) __AS(atomic_fetch_xor_explicit, ---ii);
template <class T> __device__ bool __cl_atomic_compare_exchange_strong_explicit(T *, T *, T, int, int, int) __AS(atomic_compare_exchange_strong_explicit, u---iii);
__device__ void __cl_atomic_work_item_fence(unsigned, int, int) __AS(atomic_work_item_fence, -uii);

namespace std {
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire, memory_order_release, memory_order_acq_rel,
    memory_order_seq_cst
};
}

namespace cuda {

using ::std::memory_order;
using ::std::memory_order_relaxed;
using ::std::memory_order_acquire;
using ::std::memory_order_release;
using ::std::memory_order_acq_rel;
using ::std::memory_order_seq_cst;
enum thread_scope { thread_scope_thread, thread_scope_block, thread_scope_device, thread_scope_system };

inline __device__ void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    __cl_atomic_work_item_fence(3, order, scope);
}

template <class T, thread_scope S = thread_scope_system> struct atomic_ref {
    static constexpr memory_order SC = memory_order_seq_cst;
    T *p;
    __device__ explicit atomic_ref(T &cell) : p(&cell) {}
    __device__ T load(memory_order o = SC) const { return __cl_atomic_load_explicit(p, o, S); }
    __device__ void store(T x, memory_order o = SC) const { __cl_atomic_store_explicit(p, x, o, S); }
    __device__ T exchange(T x, memory_order o = SC) const { return __cl_atomic_exchange_explicit(p, x, o, S); }
    __device__ T fetch_add(T x, memory_order o = SC) const { return __cl_atomic_fetch_add_explicit(p, x, o, S); }
    __device__ T fetch_sub(T x, memory_order o = SC) const { return __cl_atomic_fetch_sub_explicit(p, x, o, S); }
    __device__ T fetch_min(T x, memory_order o = SC) const { return __cl_atomic_fetch_min_explicit(p, x, o, S); }
    __device__ T fetch_max(T x, memory_order o = SC) const { return __cl_atomic_fetch_max_explicit(p, x, o, S); }
    __device__ T fetch_and(T x, memory_order o = SC) const { return __cl_atomic_fetch_and_explicit(p, x, o, S); }
    __device__ T fetch_or(T x, memory_order o = SC) const { return __cl_atomic_fetch_or_explicit(p, x, o, S); }
    __device__ T fetch_xor(T x, memory_order o = SC) const { return __cl_atomic_fetch_xor_explicit(p, x, o, S); }
    __device__ bool compare_exchange_strong(T &old, T x, memory_order won, memory_order lost) const {
        return __cl_atomic_compare_exchange_strong_explicit(p, &old, x, won, lost, S);
    }
    __device__ bool compare_exchange_strong(T &old, T x, memory_order o = SC) const {
        return compare_exchange_strong(old, x, o, o);
    }
    template <class... Orders> __device__ bool compare_exchange_weak(T &old, T x, Orders... orders) const {
        return compare_exchange_strong(old, x, orders...);
    }
};

}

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

using ::std::memory_order, ::std::memory_order_relaxed, ::std::memory_order_consume, ::std::memory_order_acquire;
using ::std::memory_order_release, ::std::memory_order_acq_rel, ::std::memory_order_seq_cst;
enum thread_scope { thread_scope_thread, thread_scope_block, thread_scope_device, thread_scope_system };

inline __device__ void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    __cl_atomic_work_item_fence(3, order, scope);
}

#define __UPDATE(NAME) \
    __device__ T fetch_##NAME(T x, memory_order o = SC) const { return __cl_atomic_fetch_##NAME##_explicit(cell(), x, o, S); }
#define __UPDATE_WITH_OPERATOR(NAME, OP) \
    __UPDATE(NAME) __device__ T operator OP##=(T x) const { return fetch_##NAME(x) OP x; }

// What an atomic and a reference to one have in common. `Own` says where the cell is.
template <class T, thread_scope S, class Own> struct __atomic {
    static_assert(__is_arithmetic(T), "the simulator does not run an atomic of anything but a number");
    typedef T value_type;
    static constexpr bool is_always_lock_free = true;
    static constexpr memory_order SC = memory_order_seq_cst, RELAXED = memory_order_relaxed;
    __device__ T *cell() const { return static_cast<const Own *>(this)->address(); }
    __device__ bool is_lock_free() const { return true; }
    __device__ T load(memory_order o = SC) const { return __cl_atomic_load_explicit(cell(), o, S); }
    __device__ operator T() const { return load(); }
    __device__ void store(T x, memory_order o = SC) const { __cl_atomic_store_explicit(cell(), x, o, S); }
    __device__ T exchange(T x, memory_order o = SC) const { return __cl_atomic_exchange_explicit(cell(), x, o, S); }
    __UPDATE(min) __UPDATE(max) __UPDATE_WITH_OPERATOR(add, +) __UPDATE_WITH_OPERATOR(sub, -)
    __UPDATE_WITH_OPERATOR(and, &) __UPDATE_WITH_OPERATOR(or, |) __UPDATE_WITH_OPERATOR(xor, ^)
    __device__ T operator++() const { return *this += 1; }
    __device__ T operator--() const { return *this -= 1; }
    __device__ T operator++(int) const { return fetch_add(1); }
    __device__ T operator--(int) const { return fetch_sub(1); }
    __device__ bool compare_exchange_strong(T &old, T x, memory_order won, memory_order lost) const {
        return __cl_atomic_compare_exchange_strong_explicit(cell(), &old, x, won, lost, S);
    }
    __device__ bool compare_exchange_strong(T &old, T x, memory_order o = SC) const {
        return compare_exchange_strong(old, x, o, o);
    }
    template <class... Orders> __device__ bool compare_exchange_weak(T &old, T x, Orders... orders) const {
        return compare_exchange_strong(old, x, orders...);
    }
    __device__ void wait(T old, memory_order o = SC) const { while (load(o) == old) {} }
    __device__ void notify_one() const {}
    __device__ void notify_all() const {}
};

template <class T, thread_scope S = thread_scope_system> struct atomic_ref : __atomic<T, S, atomic_ref<T, S>> {
    static constexpr size_t required_alignment = sizeof(T);
    T *__cell;
    __device__ explicit atomic_ref(T &cell) : __cell(&cell) {}
    __device__ T *address() const { return __cell; }
    __device__ T operator=(T x) const { this->store(x); return x; }
};

template <class T, thread_scope S = thread_scope_system> struct atomic : __atomic<T, S, atomic<T, S>> {
    T __cell;
    atomic() = default;
    constexpr atomic(T x) : __cell(x) {}
    atomic(const atomic &) = delete;
    atomic &operator=(const atomic &) = delete;
    __device__ T *address() const { return const_cast<T *>(&__cell); }
    __device__ T operator=(T x) { this->store(x); return x; }
};

namespace std {
using cuda::atomic, cuda::atomic_ref, cuda::atomic_thread_fence;
typedef atomic<bool> atomic_bool;
typedef atomic<int> atomic_int;
typedef atomic<unsigned> atomic_uint;
}

}

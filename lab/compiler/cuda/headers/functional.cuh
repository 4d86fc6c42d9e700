// The small functions and function objects that libcu++ has beyond those of C++.

namespace cuda {

#define __CHOICE(NAME, TEST) \
    template <class T = void> struct NAME { constexpr T operator()(T a, T b) const { return TEST ? b : a; } }; \
    template <> struct NAME<void> { \
        template <class A, class B> constexpr auto operator()(A a, B b) const { return TEST ? b : a; } \
    };
__CHOICE(maximum, a < b)
__CHOICE(minimum, b < a)

template <class A, class B> constexpr auto ceil_div(A a, B b) { return a / b + (a % b != 0); }
template <class A, class B> constexpr auto round_up(A a, B b) { return ceil_div(a, b) * b; }
template <class A, class B> constexpr auto round_down(A a, B b) { return a / b * b; }
template <class T> constexpr bool is_power_of_two(T x) { return x > 0 && !(x & (x - 1)); }
template <class T> constexpr int ilog2(T x) { return 63 - __builtin_clzll(x); }
template <class T> constexpr int ceil_ilog2(T x) { return ilog2(x) + !is_power_of_two(x); }
template <class T> constexpr T prev_power_of_two(T x) { return x ? T(1) << ilog2(x) : 0; }
template <class T> constexpr T next_power_of_two(T x) { return x ? T(1) << ceil_ilog2(x) : 1; }
template <class Result, class F> constexpr auto proclaim_return_type(F f) {
    return [f](auto &&...args) -> Result { return f(args...); };
}

// C++ itself has these only since 2020.
namespace std {
template <class To, class From> constexpr To bit_cast(const From &x) { return __builtin_bit_cast(To, x); }
template <class T> constexpr int popcount(T x) { return __builtin_popcountll(x); }
template <class T> constexpr int bit_width(T x) { return x ? ilog2(x) + 1 : 0; }
template <class T> constexpr int countl_zero(T x) { return 8 * sizeof(T) - bit_width(x); }
template <class T> constexpr int countr_zero(T x) { return x ? __builtin_ctzll(x) : 8 * sizeof(T); }
template <class T> constexpr bool has_single_bit(T x) { return is_power_of_two(x); }
template <class T> constexpr T bit_floor(T x) { return prev_power_of_two(x); }
template <class T> constexpr T bit_ceil(T x) { return next_power_of_two(x); }
}

}

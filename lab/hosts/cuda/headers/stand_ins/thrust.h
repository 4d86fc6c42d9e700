// Thrust's algorithms. Each fetches its input, computes on the host and stores its output, and the report says so.
#pragma once
#include <functional>
#include <limits>
#include <numeric>

#include "thrust_memory.h"

namespace thrust {

using std::plus, std::minus, std::multiplies, std::divides, std::modulus, std::negate, std::bit_and, std::bit_or;
using std::bit_xor, std::logical_and, std::logical_or, std::logical_not, std::equal_to, std::not_equal_to, std::less;
using std::less_equal, std::greater, std::greater_equal, std::min, std::max;

#define __FUNCTOR(NAME, VALUE, ...) \
    template <class T = void> struct NAME { template <class A, class B = A> constexpr auto operator()(A a, B b = B()) const { \
        return std::conditional_t<std::is_void_v<T>, std::common_type_t<A, B>, T>(VALUE); \
    } };
__FUNCTOR(maximum, a < b ? b : a) __FUNCTOR(minimum, b < a ? b : a) __FUNCTOR(identity, a) __FUNCTOR(square, a * a)
#undef __FUNCTOR
template <class A, class R> struct unary_function { using argument_type = A; using result_type = R; };
template <class A, class B, class R> struct binary_function { using first_argument_type = A; using second_argument_type = B; using result_type = R; };

// While it lives, the runtime takes each copy for a step of that library.
struct __computing {
    bool is_told;
    __computing(const char *library, bool is_told = true) : is_told(is_told) { if (is_told) __lab("library", library, strlen(library)); }
    ~__computing() { if (is_told) __lab("library", 0, 0); }
};

namespace __algorithms {

// A device combines in a tree, which rounds far less than one long loop.
constexpr size_t RUN = 32;
template <class T, class V, class Op> T fold(const V *values, size_t count, Op &op) {
    if (count > RUN) return op(fold<T>(values, count / 2, op), fold<T>(values + count / 2, count - count / 2, op));
    T total = values[0];
    for (size_t k = 1; k < count; k++) total = op(total, T(values[k]));
    return total;
}
template <class Values, class Op> void scan(Values &array, Op &op) {
    Values totals;
    auto *values = array.data();
    const size_t count = array.size();
    for (size_t k = 1; k < count; k++)
        if (k % RUN) values[k] = op(values[k - 1], values[k]);
        else totals.push_back(values[k - 1]);
    if (count > RUN) scan(totals, op);
    for (size_t k = RUN; k < count; k++) values[k] = op(totals.data()[k / RUN - 1], values[k]);
}

// Each algorithm gets the policy, and the values of its first range with that range's start.
#define __RANGE __policy p, Values &values, It first
#define __TEMPLATE(...) template <class Values, class It, ##__VA_ARGS__>
#define __ALL values.begin(), values.end()
#define __ANOTHER(start) thrust::__fetch(p, start, values.size())
template <class F, class... A> using result = std::decay_t<std::invoke_result_t<F &, A &...>>;
template <class F, class A, class B> auto zip_with(F f, A &a, B b) {
    return __map<result<F, decltype(a[0]), decltype(b[0])>>(a, [&, k = size_t()](auto &x) mutable { return f(x, b[k++]); });
}

__TEMPLATE(class T = __value<It>, class Op = plus<T>) T reduce(__RANGE, T start = T(), Op op = Op()) {
    if (!p.is_device && !__is_on_device<It>) return std::accumulate(__ALL, start, op);
    return values.empty() ? start : T(op(start, fold<T>(values.data(), values.size(), op)));
}
__TEMPLATE(class F, class T, class Op) T transform_reduce(__RANGE, F f, T start, Op op) {
    auto mapped = __map<T>(values, f);
    return __algorithms::reduce(p, mapped, first, start, op);
}
__TEMPLATE(class Second, class T, class Op = plus<T>, class F = multiplies<T>)
T inner_product(__RANGE, Second second, T start, Op op = Op(), F f = F()) {
    auto products = zip_with(f, values, __ANOTHER(second));
    return __algorithms::reduce(p, products, first, start, op);
}
__TEMPLATE(class Out, class Op = plus<>) Out inclusive_scan(__RANGE, Out out, Op op = Op()) {
    return scan(values, op), thrust::__store(p, out, values);
}
__TEMPLATE(class Out, class T = __value<It>, class Op = plus<>) Out exclusive_scan(__RANGE, Out out, T start = T(), Op op = Op()) {
    __array<T> shifted(1, start);
    shifted.insert(shifted.end(), __ALL), shifted.pop_back();
    return __algorithms::inclusive_scan(p, shifted, first, out, op);
}
__TEMPLATE(class Out, class F, class Op) Out transform_inclusive_scan(__RANGE, Out out, F f, Op op) {
    auto mapped = __map<result<F, __value<It>>>(values, f);
    return __algorithms::inclusive_scan(p, mapped, first, out, op);
}
__TEMPLATE(class Out, class F, class T, class Op) Out transform_exclusive_scan(__RANGE, Out out, F f, T start, Op op) {
    auto mapped = __map<T>(values, f);
    return __algorithms::exclusive_scan(p, mapped, first, out, start, op);
}

// Here `values` are the keys. Neighbours with equal keys form a segment.
template <class Keys, class Values, class Same, class Op> Values scan_segments(Keys &keys, Values values, Same same, Op op) {
    for (size_t k = 1; k < keys.size(); k++)
        if (same(keys[k - 1], keys[k])) values[k] = op(values[k - 1], values[k]);
    return values;
}
#define __BY_KEY class Same = equal_to<>, class Op = plus<>
__TEMPLATE(class In, class Out, __BY_KEY) Out inclusive_scan_by_key(__RANGE, In in, Out out, Same same = Same(), Op op = Op()) {
    return thrust::__store(p, out, scan_segments(values, __ANOTHER(in), same, op));
}
__TEMPLATE(class In, class Out, class T = __value<In>, __BY_KEY)
Out exclusive_scan_by_key(__RANGE, In in, Out out, T start = T(), Same same = Same(), Op op = Op()) {
    const auto inputs = __ANOTHER(in);
    __array<T> shifted(values.size(), start);
    for (size_t k = 1; k < values.size(); k++)
        if (same(values[k - 1], values[k])) shifted[k] = inputs[k - 1];
    return thrust::__store(p, out, scan_segments(values, shifted, same, op));
}
__TEMPLATE(class In, class Keys, class Out, __BY_KEY)
pair<Keys, Out> reduce_by_key(__RANGE, In in, Keys keys_out, Out out, Same same = Same(), Op op = Op()) {
    auto running = scan_segments(values, __ANOTHER(in), same, op), totals = decltype(running)();
    Values keys;
    for (size_t k = 0; k < values.size(); k++)
        if (k && same(values[k - 1], values[k])) totals.back() = running[k];
        else keys.push_back(values[k]), totals.push_back(running[k]);
    return {thrust::__store(p, keys_out, keys), thrust::__store(p, out, totals)};
}

__TEMPLATE(class Out, class F) Out transform(__RANGE, Out out, F f) {
    return thrust::__store(p, out, __map<result<F, __value<It>>>(values, f));
}
__TEMPLATE(class Second, class Out, class F) Out transform(__RANGE, Second second, Out out, F f) {
    return thrust::__store(p, out, zip_with(f, values, __ANOTHER(second)));
}
template <class T> T &writable(T &value) { return value; }
template <class... T> tuple<T &...> writable(tuple<T...> &row) { return std::apply([](T &...each) { return tie(each...); }, row); }
__TEMPLATE(class F) It for_each(__RANGE, F f) {
    for (auto &value : values) f(writable(value));
    if constexpr (__is_own<It> || std::is_assignable_v<decltype(*first), __value<It>>) thrust::__store(p, first, values);
    return std::next(first, values.size());
}
__TEMPLATE(class Out, class Op = minus<>) Out adjacent_difference(__RANGE, Out out, Op op = Op()) {
    return std::adjacent_difference(__ALL, values.begin(), op), thrust::__store(p, out, values);
}
__TEMPLATE(class Out, class F) Out copy_if(__RANGE, Out out, F keeps) {
    Values kept;
    return std::copy_if(__ALL, std::back_inserter(kept), keeps), thrust::__store(p, out, kept);
}
__TEMPLATE(class Stencil, class Out, class F) Out copy_if(__RANGE, Stencil stencil, Out out, F keeps) {
    return __algorithms::copy_if(p, values, first, out, [&, flags = __ANOTHER(stencil), k = size_t()](auto &) mutable { return keeps(flags[k++]); });
}
__TEMPLATE(class Second, class Same = equal_to<>) bool equal(__RANGE, Second second, Same same = Same()) {
    return std::equal(__ALL, __ANOTHER(second).begin(), same);
}
__TEMPLATE(class Less = less<>) pair<It, It> minmax_element(__RANGE, Less before = Less()) {
    return {first + (std::min_element(__ALL, before) - values.begin()), first + (std::max_element(__ALL, before) - values.begin())};
}
__TEMPLATE(class In, class Less = less<>) void sort_by_key(__RANGE, In in, Less before = Less()) {
    auto rows = zip_with([](auto &key, auto &value) { return make_pair(key, value); }, values, __ANOTHER(in));
    std::stable_sort(rows.begin(), rows.end(), [&](auto &a, auto &b) { return before(a.first, b.first); });
    thrust::__store(p, first, __map<__value<It>>(rows, [](auto &row) { return row.first; }));
    thrust::__store(p, in, __map<__value<In>>(rows, [](auto &row) { return row.second; }));
}
__TEMPLATE(class... A) void stable_sort_by_key(__RANGE, A... a) { __algorithms::sort_by_key(p, values, first, a...); }

// These are C++'s own. They give an answer, or a position, or change the range, or shorten it.
#define __ANSWER(NAME) __TEMPLATE(class... A) auto NAME(__RANGE, A... a) { return std::NAME(__ALL, a...); }
#define __POSITION(NAME) __TEMPLATE(class... A) It NAME(__RANGE, A... a) { return first + (std::NAME(__ALL, a...) - values.begin()); }
#define __CHANGE(NAME) __TEMPLATE(class... A) void NAME(__RANGE, A... a) { std::NAME(__ALL, a...), thrust::__store(p, first, values); }
#define __SHORTEN(NAME) \
    __TEMPLATE(class... A) It NAME(__RANGE, A... a) { return values.erase(std::NAME(__ALL, a...), values.end()), thrust::__store(p, first, values); }
#define __BOUND(NAME) \
    __TEMPLATE(class T, class Less = less<>) It NAME(__RANGE, T x, Less before = Less()) { \
        return first + (std::NAME(__ALL, x, before) - values.begin()); \
    } \
    __TEMPLATE(class In, class Out, class... A) Out NAME(__RANGE, In from, In to, Out out, A... a) { \
        const auto place = [&](auto &x) { return std::NAME(__ALL, x, a...) - values.begin(); }; \
        return thrust::__store(p, out, __map<ptrdiff_t>(thrust::__fetch(p, from, to - from), place)); \
    }
__ANSWER(count) __ANSWER(count_if) __ANSWER(all_of) __ANSWER(any_of) __ANSWER(none_of) __ANSWER(is_sorted)
__POSITION(min_element) __POSITION(max_element) __POSITION(find) __POSITION(find_if) __BOUND(lower_bound) __BOUND(upper_bound)
__CHANGE(sort) __CHANGE(stable_sort) __CHANGE(reverse) __CHANGE(replace_if) __SHORTEN(unique) __SHORTEN(remove_if)
__TEMPLATE() void replace(__RANGE, __value<It> old, __value<It> x) { std::replace(__ALL, old, x), thrust::__store(p, first, values); }
__SHORTEN(remove)

// These only write, so their values are not fetched.
__CHANGE(fill) __CHANGE(generate)
__TEMPLATE(class F) void tabulate(__RANGE, F f) { __algorithms::generate(p, values, first, [&, k = ptrdiff_t()]() mutable { return f(k++); }); }
__TEMPLATE(class T = __value<It>) void sequence(__RANGE, T start = 0, std::common_type_t<T> step = 1) {
    __algorithms::tabulate(p, values, first, [=](ptrdiff_t k) { return start + step * T(k); });
}

}

#define __OFFER(NAME, VALUES) \
    template <class It, class... A> auto NAME(__policy p, It first, It last, A... a) { \
        const __computing now("Thrust", p.is_device || (__is_on_device<It> || ... || __is_on_device<A>)); \
        const size_t count = std::distance(first, last); \
        auto values = VALUES; \
        return __algorithms::NAME(p, values, first, a...); \
    } \
    template <class It, class... A> auto NAME(It first, It last, A... a) { return thrust::NAME(host, first, last, a...); }
#define __READS(NAME) __OFFER(NAME, thrust::__fetch(p, first, count))
#define __WRITES(NAME) __OFFER(NAME, __array<__value<It>>(count))
__READS(reduce) __READS(transform_reduce) __READS(inner_product) __READS(inclusive_scan) __READS(exclusive_scan)
__READS(transform_inclusive_scan) __READS(transform_exclusive_scan) __READS(inclusive_scan_by_key)
__READS(exclusive_scan_by_key) __READS(reduce_by_key) __READS(transform) __READS(for_each) __READS(adjacent_difference)
__READS(copy_if) __READS(equal) __READS(minmax_element) __READS(sort_by_key) __READS(stable_sort_by_key) __READS(count)
__READS(count_if) __READS(all_of) __READS(any_of) __READS(none_of) __READS(is_sorted) __READS(min_element)
__READS(max_element) __READS(find) __READS(find_if) __READS(lower_bound) __READS(upper_bound) __READS(sort)
__READS(stable_sort) __READS(reverse) __READS(replace) __READS(replace_if) __READS(unique) __READS(remove)
__READS(remove_if) __WRITES(fill) __WRITES(generate) __WRITES(tabulate) __WRITES(sequence)
template <class It, class T> It fill_n(__policy p, It first, size_t n, T x) { return thrust::fill(p, first, first + n, x), first + n; }
template <class It, class T> It fill_n(It first, size_t n, T x) { return thrust::fill_n(host, first, n, x); }

}

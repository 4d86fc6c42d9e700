// Thrust's pointers, iterators and vectors. They reach the device by the runtime's own copies.
#pragma once
#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace thrust {

using std::get, std::make_pair, std::make_tuple, std::pair, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::advance, std::distance, std::iterator_traits, std::next, std::prev, std::swap;

struct system_error : std::runtime_error { using runtime_error::runtime_error; };
namespace system { using thrust::system_error; }

// Where an algorithm runs. On the device, plain pointers are the device's.
struct __policy {
    bool is_device;
    cudaStream_t stream = 0;
    bool waits = true;
    __policy on(cudaStream_t other) const { return {is_device, other, waits}; }
};
constexpr __policy host{false}, seq{false}, device{true};
namespace cuda { constexpr __policy par{true}, par_nosync{true, 0, false}; }

inline void __require(cudaError_t error) {
    if (error) throw system_error(cudaGetErrorString(error));
}
inline void __move(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, __policy policy = device) {
    __require(cudaMemcpyAsync(to, from, bytes, kind, policy.stream));
    if (policy.waits && kind != cudaMemcpyDeviceToHost) __require(cudaStreamSynchronize(policy.stream));
}

template <class It> using __value = std::remove_cv_t<typename std::iterator_traits<It>::value_type>;
template <class T> using __array = std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>>;

// An iterator says with __tag whether it reaches the device. It may fetch and store many values at once.
template <class T, class = void> constexpr bool __is_own = false;
template <class T, class = void> constexpr bool __is_on_device = false;
template <class T> constexpr bool __is_own<T, std::void_t<typename T::__tag>> = true;
template <class T> constexpr bool __is_on_device<T, std::void_t<typename T::__tag>> = T::__tag::value;

template <class T> class device_ptr;

template <class It> __array<__value<It>> __fetch(__policy policy, It first, size_t count) {
    if constexpr (__is_own<It>) return first.__fetch(policy, count);
    else {
        if constexpr (std::is_pointer_v<It>)
            if (policy.is_device) return device_ptr(first).__fetch(policy, count);
        return {first, std::next(first, count)};
    }
}
template <class It, class Values> It __store(__policy policy, It first, const Values &values) {
    if constexpr (__is_own<It>) return first.__store(policy, values), first + values.size();
    else {
        if constexpr (std::is_pointer_v<It>)
            if (policy.is_device) return thrust::__store(policy, device_ptr(first), values).get();
        return std::copy(values.begin(), values.end(), first);
    }
}
template <class T, class Values, class F> __array<T> __map(Values &&values, F f) {
    __array<T> results;
    results.reserve(values.size());
    for (auto &value : values) results.push_back(f(value));
    return results;
}

// All that an iterator can do follows from its position `at`, which is a pointer, a number or another iterator.
template <class Self, class At, class Value, bool IS_ON_DEVICE, class Reference = Value> struct __iterator {
    using __tag = std::bool_constant<IS_ON_DEVICE>;
    using value_type = Value;
    using reference = Reference;
    using pointer = void;
    using difference_type = ptrdiff_t;
    using iterator_category = std::random_access_iterator_tag;

    At at;

    Self &operator+=(ptrdiff_t n) { return at += n, (Self &)*this; }
    Self &operator-=(ptrdiff_t n) { return *this += -n; }
    Self &operator++() { return *this += 1; }
    Self &operator--() { return *this += -1; }
    Self operator++(int) { return ++*this - 1; }
    Self operator--(int) { return --*this + 1; }
    Self operator+(ptrdiff_t n) const { return Self((const Self &)*this) += n; }
    Self operator-(ptrdiff_t n) const { return *this + -n; }
    Reference operator[](ptrdiff_t n) const { return *(*this + n); }
    friend ptrdiff_t operator-(const Self &a, const Self &b) { return a.at - b.at; }
#define __COMPARE(OP) friend bool operator OP(const Self &a, const Self &b) { return a.at OP b.at; }
    __COMPARE(==) __COMPARE(!=) __COMPARE(<) __COMPARE(<=) __COMPARE(>) __COMPARE(>=)
#undef __COMPARE

    auto __fetch(__policy, size_t count) const {
        __array<Value> values;
        for (size_t k = 0; k < count; k++) values.push_back((*this)[k]);
        return values;
    }
    template <class Values> void __store(__policy, const Values &) const {}
};

template <class T> class device_reference {
    using Value = std::remove_const_t<T>;
    T *address;

public:
    explicit device_reference(T *address) : address(address) {}
    device_reference(const device_reference &) = default;
    operator Value() const { return (&*this).__fetch(device, 1)[0]; }
    device_ptr<T> operator&() const { return device_ptr<T>(address); }
    device_reference operator=(const Value &value) const { return __move(address, &value, sizeof(T), cudaMemcpyHostToDevice), *this; }
    device_reference operator=(const device_reference &other) const { return *this = Value(other); }
#define __UPDATE(OP) device_reference operator OP##=(const Value &other) const { return *this = Value(*this) OP other; }
    __UPDATE(+) __UPDATE(-) __UPDATE(*) __UPDATE(/) __UPDATE(%) __UPDATE(&) __UPDATE(|) __UPDATE(^)
#undef __UPDATE
    device_reference operator++() const { return *this += 1; }
    Value operator++(int) const { const Value old = *this; return *this = old + 1, old; }
};

template <class T> class device_ptr : public __iterator<device_ptr<T>, T *, std::remove_const_t<T>, true, device_reference<T>> {
public:
    device_ptr(std::nullptr_t = nullptr) { this->at = nullptr; }
    explicit device_ptr(T *address) { this->at = address; }
    template <class U> device_ptr(const device_ptr<U> &other) { this->at = other.get(); }
    T *get() const { return this->at; }
    device_ptr base() const { return *this; }
    device_reference<T> operator*() const { return device_reference<T>(get()); }

    auto __fetch(__policy policy, size_t count) const {
        __array<std::remove_const_t<T>> values(count);
        __move(values.data(), get(), count * sizeof(T), cudaMemcpyDeviceToHost, policy);
        return values;
    }
    template <class Values> void __store(__policy policy, const Values &values) const {
        if constexpr (std::is_const_v<T>) return;
        else if constexpr (std::is_same_v<Values, __array<T>> && !std::is_same_v<T, bool>)
            __move(get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice, policy);
        else if constexpr (std::is_same_v<T, bool>)
            device_ptr<unsigned char>((unsigned char *)get()).__store(policy, __map<T>(values, [](auto x) { return bool(x); }));
        else __store(policy, __array<T>(values.begin(), values.end()));
    }
};
template <class T> device_ptr<T> device_pointer_cast(T *address) { return device_ptr<T>(address); }
template <class T> device_ptr<T> device_pointer_cast(device_ptr<T> pointer) { return pointer; }
template <class T> T *raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <class T> T *raw_pointer_cast(T *address) { return address; }
template <class T> device_ptr<T> device_malloc(size_t count) {
    T *address;
    if (cudaMalloc(&address, count * sizeof(T))) throw std::bad_alloc();
    return device_ptr<T>(address);
}
template <class T> void device_free(device_ptr<T> pointer) { cudaFree(pointer.get()); }

template <class T> struct counting_iterator : __iterator<counting_iterator<T>, T, T, false> {
    explicit counting_iterator(T first = 0) { this->at = first; }
    T operator*() const { return this->at; }
};
template <class T> struct constant_iterator : __iterator<constant_iterator<T>, ptrdiff_t, T, false> {
    T value;
    explicit constant_iterator(T value) : value(value) { this->at = 0; }
    T operator*() const { return value; }
};
template <class = void> struct discard_iterator : counting_iterator<ptrdiff_t> {
    discard_iterator(counting_iterator<ptrdiff_t> at = counting_iterator<ptrdiff_t>()) : counting_iterator(at) {}
};
template <class F, class It, class T = std::decay_t<std::invoke_result_t<F &, __value<It> &>>>
struct transform_iterator : __iterator<transform_iterator<F, It, T>, It, T, __is_on_device<It>> {
    mutable F f;
    transform_iterator(It first, F f) : transform_iterator::__iterator{first}, f(f) {}
    T operator*() const { return __fetch(host, 1)[0]; }
    auto __fetch(__policy policy, size_t count) const { return __map<T>(thrust::__fetch(policy, this->at, count), f); }
};
template <class It>
struct reverse_iterator : __iterator<reverse_iterator<It>, std::reverse_iterator<It>, __value<It>, __is_on_device<It>> {
    explicit reverse_iterator(It last) { this->at = std::reverse_iterator<It>(last); }
    It base() const { return this->at.base(); }
    decltype(auto) operator*() const { return *(base() - 1); }
    auto __fetch(__policy policy, size_t count) const {
        auto values = thrust::__fetch(policy, base() - count, count);
        return std::reverse(values.begin(), values.end()), values;
    }
    template <class Values> void __store(__policy policy, const Values &values) const {
        thrust::__store(policy, base() - values.size(), Values(values.rbegin(), values.rend()));
    }
};

template <class... Its> struct __positions {
    tuple<Its...> all;
    void operator+=(ptrdiff_t n) { std::apply([n](auto &...each) { ((each += n), ...); }, all); }
    ptrdiff_t operator-(const __positions &other) const { return get<0>(all) - get<0>(other.all); }
    bool operator==(const __positions &other) const { return !(*this - other); }
    bool operator!=(const __positions &other) const { return *this - other; }
};
template <class> struct zip_iterator;
template <class... Its> struct zip_iterator<tuple<Its...>>
    : __iterator<zip_iterator<tuple<Its...>>, __positions<Its...>, tuple<__value<Its>...>, (__is_on_device<Its> || ...)> {
    using Row = tuple<__value<Its>...>;
    zip_iterator(tuple<Its...> all) : zip_iterator::__iterator{{all}} {}
    Row operator*() const { return __fetch(host, 1)[0]; }
    auto __fetch(__policy policy, size_t count) const {
        __array<Row> rows(count);
        columns([&](auto first, auto k) {
            const auto column = thrust::__fetch(policy, first, count);
            for (size_t row = 0; row < count; row++) get<k>(rows[row]) = column[row];
        }, std::index_sequence_for<Its...>());
        return rows;
    }
    template <class Rows> void __store(__policy policy, const Rows &rows) const {
        columns([&](auto first, auto k) {
            thrust::__store(policy, first, __map<__value<decltype(first)>>(rows, [k](auto &row) { return get<k>(row); }));
        }, std::index_sequence_for<Its...>());
    }
    template <class F, size_t... K> void columns(F f, std::index_sequence<K...>) const {
        (f(get<K>(this->at.all), std::integral_constant<size_t, K>()), ...);
    }
};

template <class T> auto make_counting_iterator(T first) { return counting_iterator<T>(first); }
template <class T> auto make_constant_iterator(T value) { return constant_iterator<T>(value); }
inline auto make_discard_iterator() { return discard_iterator<>(); }
template <class It, class F> auto make_transform_iterator(It first, F f) { return transform_iterator<F, It>(first, f); }
template <class It> auto make_reverse_iterator(It last) { return reverse_iterator<It>(last); }
template <class... Its> auto make_zip_iterator(tuple<Its...> all) { return zip_iterator<tuple<Its...>>(all); }
template <class... Its> auto make_zip_iterator(Its... each) { return zip_iterator<tuple<Its...>>({each...}); }

// A copy within the device stays one, so that the report still knows where its values came from.
template <class In, class Out> Out copy(__policy policy, In first, In last, Out out) {
    return thrust::__store(policy, out, thrust::__fetch(policy, first, std::distance(first, last)));
}
template <class From, class T, class = std::enable_if_t<std::is_same_v<const From, const T>>>
device_ptr<T> copy(__policy policy, device_ptr<From> first, device_ptr<From> last, device_ptr<T> out) {
    __move(out.get(), first.get(), (last - first) * sizeof(T), cudaMemcpyDeviceToDevice, policy);
    return out + (last - first);
}
template <class In, class Out> Out copy(In first, In last, Out out) { return thrust::copy(host, first, last, out); }
template <class In, class Out> Out copy_n(__policy policy, In first, size_t n, Out out) { return thrust::copy(policy, first, first + n, out); }
template <class In, class Out> Out copy_n(In first, size_t n, Out out) { return thrust::copy_n(host, first, n, out); }

template <class T> class device_vector {
    device_ptr<T> first;
    size_t count = 0, room = 0;

public:
    using value_type = T;
    using size_type = size_t;
    using iterator = device_ptr<T>;
    using pointer = iterator;
    using const_iterator = device_ptr<const T>;

    device_vector() = default;
    explicit device_vector(size_t n, const T &value = T()) { resize(n, value); }
    template <class It, class = __value<It>> device_vector(It from, It to) { assign(from, to); }
    template <class Other, class = decltype(std::declval<Other>().begin())>
    device_vector(const Other &other) { assign(other.begin(), other.end()); }
    device_vector(std::initializer_list<T> values) { assign(values.begin(), values.end()); }
    device_vector(const device_vector &other) { assign(other.begin(), other.end()); }
    device_vector(device_vector &&other) { swap(other); }
    ~device_vector() { device_free(first); }

    // As in Thrust, the memory stays where it is if it is large enough.
    template <class Other, class = decltype(std::declval<Other>().begin())>
    device_vector &operator=(const Other &other) { return assign(other.begin(), other.end()), *this; }
    device_vector &operator=(const device_vector &other) { return this == &other ? *this : operator=<>(other); }
    device_vector &operator=(device_vector &&other) { return swap(other), *this; }
    template <class It, class = __value<It>> void assign(It from, It to) {
        clear(), reserve(std::distance(from, to));
        count = thrust::copy(from, to, first) - first;
    }
    void assign(size_t n, const T &value) { clear(), resize(n, value); }

    size_t size() const { return count; }
    size_t capacity() const { return room; }
    bool empty() const { return !count; }
    iterator data() { return first; }
    iterator begin() { return first; }
    iterator end() { return first + count; }
    const_iterator data() const { return first; }
    const_iterator begin() const { return first; }
    const_iterator end() const { return first + count; }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    auto rbegin() { return reverse_iterator<iterator>(end()); }
    auto rend() { return rbegin() + count; }
    auto operator[](size_t k) const { return first[k]; }
    auto front() const { return first[0]; }
    auto back() const { return first[count - 1]; }

    void reserve(size_t n) {
        if (n <= room) return;
        const iterator larger = device_malloc<T>(room = n);
        if (count) thrust::copy(begin(), end(), larger);
        device_free(std::exchange(first, larger));
    }
    void resize(size_t n, const T &value = T()) {
        reserve(n);
        const char zeros[sizeof(T)] = {};
        if (n > count && memcmp(&value, zeros, sizeof(T))) end().__store(device, __array<T>(n - count, value));
        else if (n > count) __require(cudaMemset(end().get(), 0, (n - count) * sizeof(T))), __require(cudaStreamSynchronize(0));
        count = n;
    }
    void push_back(const T &value) { reserve(count < room ? room : 2 * count + 1), first[count++] = value; }
    void pop_back() { count--; }
    iterator erase(iterator from, iterator to) { return count = thrust::__store(device, from, to.__fetch(device, end() - to)) - first, from; }
    void clear() { count = 0; }
    void shrink_to_fit() {}
    void swap(device_vector &other) { std::swap(first, other.first), std::swap(count, other.count), std::swap(room, other.room); }
};

template <class T> struct host_vector : std::vector<T> {
    host_vector() = default;
    explicit host_vector(size_t n, const T &value = T()) : std::vector<T>(n, value) {}
    host_vector(std::initializer_list<T> values) : std::vector<T>(values) {}
    template <class It, class = __value<It>> host_vector(It from, It to) : std::vector<T>(std::distance(from, to)) {
        thrust::copy(from, to, this->begin());
    }
    template <class Other, class = decltype(std::declval<Other>().begin())>
    host_vector(const Other &other) : host_vector(other.begin(), other.end()) {}
    template <class U> host_vector &operator=(const device_vector<U> &other) {
        return this->resize(other.size()), thrust::copy(other.begin(), other.end(), this->begin()), *this;
    }
};

template <class V> constexpr bool __is_vector = false;
template <class T> constexpr bool __is_vector<device_vector<T>> = true;
template <class A, class B, class = std::enable_if_t<__is_vector<A> || __is_vector<B>>> bool operator==(const A &a, const B &b) {
    return thrust::__fetch(host, a.begin(), a.size()) == thrust::__fetch(host, b.begin(), b.size());
}
template <class A, class B, class = std::enable_if_t<__is_vector<A> || __is_vector<B>>> bool operator!=(const A &a, const B &b) {
    return !(a == b);
}

}

// Stands for whatever a header that is missing would have declared: a function, a type, a constant or a macro.

extern "C" void __lab_touch(void *);
struct __Unknown;
template <class T> void __lab_passed(const T &, long) {}
template <class T> void __lab_passed(T *const &p, long) {
    if constexpr (!__is_const(T) && !__is_function(T)) __lab_touch((void *)p);
}
// A lambda is called once, as by a macro that times it.
template <class T, class = char[__is_class(T) && !__is_base_of(__Unknown, T) ? 1 : -1]>
auto __lab_passed(const T &work, int) -> decltype(void(work())) { work(); }

struct __Unknown {
    template <class... Any> __Unknown(const Any &...) {}
    template <class T> operator T() const;
    template <class... Any> __Unknown operator()(const Any &...given) const { return (__lab_passed(given, 0), ...), *this; }
    template <class T> __Unknown operator[](const T &) const { return *this; }
    __Unknown *operator->() const { return (__Unknown *)this; }
    explicit operator bool() const;
    __LAB_MEMBERS
};

#define __X(op)                                                                                                       \
    template <class A, class B, class = char[__is_base_of(__Unknown, A) || __is_base_of(__Unknown, B) ? 1 : -1]> \
    __Unknown operator op(const A &, const B &) { return {}; }
__X(+) __X(-) __X(*) __X(/) __X(%) __X(|) __X(&) __X(==) __X(!=) __X(<) __X(>) __X(<=) __X(>=)
#undef __X
template <class Stream> Stream &operator<<(Stream &stream, const __Unknown &) { return stream; }
template <class T> __Unknown operator<<(__Unknown &&stream, const T &) { return stream; }
#define __X(op) \
    template <class A> A &operator op(A &changed, const __Unknown &by) { return changed = by.operator A(); }
__X(+=) __X(-=) __X(*=) __X(/=) __X(&=) __X(|=)
#undef __X

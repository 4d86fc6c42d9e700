// The basics of helper_math.h in NVIDIA's samples, for vectors of two to four floats or integers.
// All are templates, so that a program's own function of the same name wins.

template <class V> struct __vector_of {};
#define __VECTORS(NAME, LANE) \
    template <> struct __vector_of<NAME##2> { typedef LANE Lane; }; \
    template <> struct __vector_of<NAME##3> { typedef LANE Lane; }; \
    template <> struct __vector_of<NAME##4> { typedef LANE Lane; }; \
    template <class = void> constexpr NAME##2 make_##NAME##2(LANE a) { return {a, a}; } \
    template <class = void> constexpr NAME##3 make_##NAME##3(LANE a) { return {a, a, a}; } \
    template <class = void> constexpr NAME##4 make_##NAME##4(LANE a) { return {a, a, a, a}; } \
    template <class = void> constexpr NAME##3 make_##NAME##3(NAME##4 a) { return {a.x, a.y, a.z}; } \
    template <class = void> constexpr NAME##4 make_##NAME##4(NAME##3 a, LANE w = 0) { return {a.x, a.y, a.z, w}; } \
    template <class = void> constexpr LANE clamp(LANE a, LANE low, LANE high) { return a < low ? low : high < a ? high : a; }
__VECTORS(float, float) __VECTORS(int, int) __VECTORS(uint, unsigned)

#define __OF_VECTORS template <class V, class Lane = typename __vector_of<V>::Lane> constexpr
#define __LANE typename __vector_of<V>::Lane
__OF_VECTORS V __spread(Lane a) {
    if constexpr (sizeof(V) == 8) return {a, a};
    else if constexpr (sizeof(V) == 12) return {a, a, a};
    else return {a, a, a, a};
}
#define __LANEWISE(NAME, VALUE) \
    __OF_VECTORS V NAME(V u, V v) { \
        const auto f = [](Lane a, Lane b) -> Lane { return VALUE; }; \
        if constexpr (sizeof(V) == 8) return {f(u.x, v.x), f(u.y, v.y)}; \
        else if constexpr (sizeof(V) == 12) return {f(u.x, v.x), f(u.y, v.y), f(u.z, v.z)}; \
        else return {f(u.x, v.x), f(u.y, v.y), f(u.z, v.z), f(u.w, v.w)}; \
    }
#define __VECTOR_OPERATOR(OP) \
    __LANEWISE(operator OP, a OP b) \
    __OF_VECTORS V operator OP(V u, __LANE b) { return u OP __spread<V>(b); } \
    __OF_VECTORS V operator OP(__LANE a, V v) { return __spread<V>(a) OP v; } \
    __OF_VECTORS void operator OP##=(V &u, V v) { u = u OP v; } \
    __OF_VECTORS void operator OP##=(V &u, __LANE b) { u = u OP b; }
__VECTOR_OPERATOR(+) __VECTOR_OPERATOR(-) __VECTOR_OPERATOR(*) __VECTOR_OPERATOR(/)
__LANEWISE(fminf, b < a || a != a ? b : a) __LANEWISE(min, b < a ? b : a)
__LANEWISE(fmaxf, a < b || a != a ? b : a) __LANEWISE(max, a < b ? b : a)

__OF_VECTORS V operator-(V v) { return v * Lane(-1); }
__OF_VECTORS V fabs(V v) { return max(v, -v); }
__OF_VECTORS V clamp(V v, V low, V high) { return max(low, min(v, high)); }
__OF_VECTORS V clamp(V v, __LANE low, __LANE high) { return clamp(v, __spread<V>(low), __spread<V>(high)); }
__OF_VECTORS V lerp(V u, V v, float t) { return u + t * (v - u); }
template <class = void> constexpr float lerp(float a, float b, float t) { return a + t * (b - a); }
__OF_VECTORS Lane dot(V u, V v) {
    const V p = u * v;
    if constexpr (sizeof(V) == 8) return p.x + p.y;
    else if constexpr (sizeof(V) == 12) return p.x + p.y + p.z;
    else return p.x + p.y + p.z + p.w;
}
__OF_VECTORS float length(V v) { return __builtin_sqrtf(dot(v, v)); }
__OF_VECTORS V normalize(V v) { return v / length(v); }
__OF_VECTORS V cross(V u, V v) { return {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x}; }

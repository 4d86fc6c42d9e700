"""Writes random functions of expressions, statements, structs and templates, with no undefined behaviour.

Each takes a number, stirs some variables with it, and returns a hash of them all. Signed values never overflow, floats
stay small, and only a whole statement changes a variable, so every compiler must give the same result.
"""

# ruff: noqa: E501  (one function a line)

import random

SIGNED = ["schar", "short", "int", "long"]
UNSIGNED = ["uchar", "ushort", "uint", "ulong"]
INTEGERS = SIGNED + UNSIGNED
NARROW = ["schar", "short", "uchar"]

SHARED = """
typedef signed char schar;
typedef struct { schar tag; ulong wide; short half_; } Inner;
typedef struct { Inner inner; uint cells[3]; float real; } Outer;
typedef union { uint whole; uchar bytes[4]; ushort halves[2]; } Word;
#pragma pack(push, 1)
typedef struct { uchar first; int odd; ushort last; } Tight;
#pragma pack(pop)
DEVICE ulong stir(ulong h, ulong x) { return (h ^ x) * 1099511628211UL + (h >> 29); }
DEVICE Inner made(ulong x) { Inner one = {(schar)x, x * 3, (short)(x >> 5)}; return one; }
DEVICE Inner combine(Inner a, Inner b) { a.wide += b.wide; if (b.tag > a.tag) a.tag = b.tag; return a; }
DEVICE Inner either(Inner a, Inner b, int c) { if (c & 1) return a; if (c & 2) { b.half_ = c; return b; } return made(c); }
DEVICE Outer turned(Outer o, uint k) { o.cells[k % 3] += o.inner.tag; return o; }
DEVICE void exchange(uint *a, uint *b) { uint kept = *a; *a = *b; *b = kept; }
DEVICE int larger(int a, int b) { if (a > b) return a; return b; }
DEVICE uint first_over(const uint *x, int n, uint low) { for (int k = 0; k < n; k++) if (x[k] > low) return k; return n; }
"""

OF_CPP = """
// As a uint, `middle` would be promoted differently by g++ and by Clang in `c ? middle : -1`.
struct Bits { int low : 5; ushort middle : 11; ulong high : 40; bool flag : 1; };
struct Count { uint *at; DEVICE Count(uint *at) : at(at) { *at += 3; } DEVICE ~Count() { *at *= 5; } };
struct Loud {
    uint v;
    DEVICE Loud(uint v) : v(v) {}
    DEVICE Loud(const Loud &o) : v(o.v + 1) {}
    DEVICE Loud &operator=(const Loud &o) { v = o.v ^ 7; return *this; }
    DEVICE Loud operator++(int) { return Loud(v++); }
};
struct Holder { short pad; Loud loud; };
template <class D> struct Adds { DEVICE void add(uint x) { static_cast<D *>(this)->sum += x; } };
struct Tagged { schar tag = 2; };
struct Total : Tagged, Adds<Total> { ulong sum = 1; };
template <class T, int N> struct Small {
    T at[N];
    DEVICE T *begin() { return at; }
    DEVICE T *end() { return at + N; }
    DEVICE T &operator[](uint k) { return at[k % N]; }
};
template <class T> constexpr bool narrow = sizeof(T) <= 2;
template <class T> DEVICE T folded(T x) { if constexpr (narrow<T>) return x ^ 5; else return x >> 3; }
template <class T> DEVICE const T &most(const T &a, const T &b) { return a < b ? b : a; }
template <class T> DEVICE T &one_of(bool c, T &a, T &b) { if (c) return a; return b; }
template <class... T> DEVICE ulong all_of(T... x) { return (ulong(x) + ... + sizeof...(T)); }
template <int N> DEVICE uint power(uint x) { if constexpr (N == 0) return 1; else return x * power<N - 1>(x); }
template <class F> DEVICE void twice(F &&f) { f(); f(); }
"""

_START = """Inner s = made(x), t = made(x >> 7); Outer o = {t, {1, (uint)x}}; Word w; w.whole = x >> 3;
Tight g = {1, (int)x, 2}; uint a[4] = {(uint)x, 2, 3}, m = x >> 9, *p = a + 1; bool b = x & 4;"""
_PLACES = {
    "s.tag": "schar", "t.wide": "ulong", "s.half_": "short", "o.inner.wide": "ulong", "o.inner.tag": "schar",
    "w.whole": "uint", "g.odd": "int", "g.last": "ushort", "m": "uint", "(*p)": "uint",
}  # fmt: skip
_HASHED = "s.wide t.tag t.half_ o.cells[0] o.cells[1] o.cells[2] a[0] a[1] a[2] a[3] g.first b"


class Generator:
    def __init__(self, seed, language):
        self.random, self.is_cpp = random.Random(f"{language} {seed}"), language == "cuda"
        self.pick, self.names = self.random.choice, 0
        self.variables = {f"v{k}": self.pick(INTEGERS) for k in range(4)}
        self.places = _PLACES | ({"bits.middle": "ushort", "bits.low": "schar"} if self.is_cpp else {"v.y": "uint"})
        self.counters = []

    def function(self, name):
        lines = [_START, "float f = (short)x; double d = (schar)x;"]
        lines += [f"{type_} {name} = x >> {self.random.randrange(40)};" for name, type_ in self.variables.items()]
        lines += ["Bits bits{-3, 9, x};" if self.is_cpp else "uint4 v = (uint4)(x, x >> 8, 3, 4);"]
        lines += [self.statement(2, False) for _ in range(5)]
        own = ["bits.high", "bits.flag"] if self.is_cpp else ["v.x", "v.z", "v.w"]
        hashed = [*self.variables, *self.places, *_HASHED.split(), *own, "(long)(f * 16)", "(long)(d * 16)"]
        total = " + ".join(f"{2 * k + 3}UL * {value}" for k, value in enumerate(hashed))
        return "\n".join([f"DEVICE ulong {name}(ulong x) {{", *lines, f"return {total};", "}"])

    def fresh(self):
        self.names += 1
        return f"n{self.names}"

    def place(self, depth=1):
        """An integer that can be assigned to, and its type."""
        kinds = [lambda: self.pick([*self.variables.items()])] * 4 + [lambda: self.pick([*self.places.items()])] * 3
        if depth:
            index = f"(uint)({self.integer(depth - 1)})"
            kinds += [
                lambda: (f"a[{index} % 4]", "uint"),
                lambda: (f"o.cells[{index} % 3]", "uint"),
                lambda: (f"w.bytes[{index} % 4]", "uchar"),
                lambda: (f"({index} & 1 ? &s : &t)->wide", "ulong"),
            ]
            if self.is_cpp:
                kinds += [
                    lambda: (f"({index} & 2 ? s : o.inner).half_", "short"),
                    lambda: (f"one_of({index} & 1, m, a[2])", "uint"),
                    lambda: ("((void)m, t).tag", "schar"),
                ]
        return self.pick(kinds)()

    def integer(self, depth):
        pick = self.pick
        if depth == 0 or self.random.random() < 0.15:
            constants = ["3", "-7", "0x80000000", "255u", "(1L << 40)", "'a'", "b", "sizeof(Tight)", *self.counters * 3]
            return pick(constants) if self.random.random() < 0.25 else self.place(0)[0]

        def a():
            return f"({self.integer(depth - 1)})"

        def bound():
            """A reference to a packed member would be misaligned."""
            return f"+{text}" if "g." in (text := a()) else text

        kinds = [
            lambda: f"{a()} {pick(['&', '|', '^', '<', '<=', '>', '>=', '==', '!=', '&&', '||'])} {a()}",
            lambda: f"(ulong){a()} {pick('+-*')} {a()}",
            lambda: f"(uint){a()} {pick('+-*')} ({pick(['uint', 'int', 'short'])}){a()}",
            lambda: f"({pick(NARROW)}){a()} {pick('+-*')} ({pick([*NARROW, 'ushort'])}){a()}",
            lambda: f"({pick(['uint', 'ulong'])}){a()} << ({a()} & 15)",
            lambda: f"{a()} >> ({a()} & 15)",
            lambda: f"{a()} {pick('/%')} {pick([f'(({a()} & 15) + 2)', '2', '-3', '7u'])}",
            lambda: f"{pick(['~', '!', '-(uint)', '-(short)'])}{a()}",
            lambda: f"({pick([*INTEGERS, 'bool'])}){a()}",
            lambda: f"{self.condition(depth - 1)} ? {a()} : {a()}",
            lambda: "{0} {2} {1} ? {0} : {1}".format(a(), a(), pick("<>")),
            lambda: self.place(depth)[0],
            lambda: f"(int)({self.real(depth - 1)})",
            lambda: f"larger({a()}, {a()})",
            lambda: f"either(s, t, {a()}).{pick(['tag', 'wide', 'half_'])}",
            lambda: f"first_over(a, 4, {a()})",
        ]
        if self.is_cpp:
            kinds += [
                lambda: f"folded<{pick(INTEGERS)}>({a()})",
                lambda: f"{pick(['most', 'std::min', 'std::max'])}<{pick(INTEGERS)}>({bound()}, {bound()})",
                lambda: f"all_of({a()}, {a()}, power<{pick('023')}>({a()}))",
                lambda: f"[{pick('=&')}](auto y) {{ return y ^ m; }}({a()})",
                lambda: f"std::make_pair({a()} + 0UL, made({a()})).second.half_",
            ]
        else:
            kinds += [
                lambda: f"(v {pick(['+', '^', '>', '=='])} (uint){a()}).{pick('xyzw')}",
                lambda: f"((v > (uint){a()}) ? v.wzyx : v).{pick('xyzw')}",
                lambda: f"as_uchar4((int){a()}).{pick('xyzw')}",
                lambda: f"(convert_short4(v) >> (short)1).{pick('xyzw')}",
                lambda: f"{a()} ?: {a()}",
            ]
        return pick(kinds)()

    def real(self, depth):
        """It stays below 2^15."""
        if depth == 0:
            return self.pick(["f", "d", "o.real", "0.1f", "-2.5", f"(float)(short){self.place(0)[0]}"])
        a, b = (f"({self.real(depth - 1)})" for _ in range(2))
        return self.pick([f"({a} + {b}) * 0.5f", f"({a} - {b}) / 3", f"-{a}", f"(float){a}", f"{a} < {b} ? {a} : {b}"])

    def condition(self, depth):
        kind = self.random.random()
        if depth and kind < 0.5:
            return f"({self.condition(depth - 1)} {self.pick(['&&', '||'])} {self.condition(depth - 1)})"
        if kind < 0.6:
            return f"!{self.condition(0)}"
        if kind < 0.7:
            return f"(({self.real(0)}) {self.pick(['<', '>=', '!='])} ({self.real(0)}))"
        return self.pick([f"(({self.integer(1)}) & {self.pick('1236')})", f"({self.integer(0)} < {self.integer(0)})"])

    def assignment(self):
        (place, type_), value = self.place(), self.integer(2)
        kinds = [f"{place} = {value}", f"{place} {self.pick('&|^')}= {value}", f"{place} >>= ({value}) & 7"]
        if type_ not in ("int", "long"):
            kinds += [f"{place} {self.pick('+-*')}= (schar)({value})", f"{place}{self.pick(['++', '--'])}"]
        return self.pick(kinds) + ";"

    def block(self, depth, in_loop):
        return "{ " + " ".join(self.statement(depth, in_loop) for _ in range(self.pick([1, 1, 2]))) + " }"

    def loop(self, depth):
        name, count = self.fresh(), f"(({self.integer(0)}) & 3)"
        self.counters.append(name)
        body = self.block(depth - 1, True)
        self.counters.pop()
        kinds = [
            f"for (int {name} = {count}; {name} > 0 && {self.condition(0)}; {name}--) {body}",
            f"{{ int {name} = {count}; while ({name}--) {body} }}",
            f"{{ uchar {name} = {count}; do {body} while (++{name} < 3); }}",
            f"{{ int {name} = {count}; for (;;) {{ if (++{name} > 3) break; {body} }} }}",
        ]
        if self.is_cpp:
            kinds += [
                f"for (int {name} : {{4, 2, int({count})}}) {body}",
                f"{{ int {name}_ = {count} * 2; while (int {name} = {name}_ / 2) {{ {name}_ = {name}; {body} }} }}",
                f"for (short {name} : Small<short, 2>{{{{1, short({count})}}}}) {body}",
            ]
        return self.pick(kinds)

    def statement(self, depth, in_loop):
        pick, name = self.pick, self.fresh()
        variable, other = pick([*self.variables]), self.place(0)[0]

        def e():
            return f"({self.integer(1)})"

        def body():
            return self.block(depth - 1, in_loop)

        kinds = [self.assignment] * 6 + [
            lambda: f"{pick(['f', 'd', 'o.real'])} = {self.real(2)};",
            lambda: f"b = {e()};",
            lambda: f"if ({other} {pick('<>')} {variable}) {variable} = {other};",
            lambda: (
                f"s = {pick([f'made({e()})', 't', 'combine(s, t)', f'{e()} & 1 ? t : o.inner', 'either(t, s, m)'])};"
            ),
            lambda: f"{{ Outer {name} = turned(o, {e()}); t = {name}.inner; o = {name}; }}",
            lambda: f"p = {pick(['&m', 'a + 3', f'a + ({e()} & 3)', 'o.cells', f'{e()} ? &m : p'])};",
            lambda: f"exchange({pick(['&m', 'p', 'a'])}, {pick(['o.cells + 1', 'a + 2', '&w.whole'])});",
            lambda: f"{{ uint {name} = m++; {variable} = {name} + ({e()} & 1 ? m++ : --m); }}",
            lambda: f"if ({e()} % 11 == 3) return {e()};",
        ]
        if in_loop:
            kinds += [lambda: f"if ({self.condition(1)}) {pick(['break', 'continue'])};"] * 3
        if depth:
            kinds += [
                lambda: f"if ({self.condition(2)}) {body()}",
                lambda: f"if ({self.condition(2)}) {body()} else {body()}",
                lambda: self.loop(depth),
                lambda: f"switch ({e()} & 7) {{ case 1: {body()} case 2: case 5: {body()} break; default: {body()} }}",
                lambda: f"{{ if ({self.condition(1)}) goto {name}; {body()} {name}: m ^= 1; }}",
            ] * 2
        return pick(kinds + (self._of_cpp(name, e, body if depth else str) if self.is_cpp else self._of_opencl(e)))()

    def _of_cpp(self, name, e, body):
        return [
            lambda: f"{{ Count {name}(&m); {body()} }}",
            lambda: f"{{ Holder {name}{{1, Loud({e()})}}, u = {name}; u = {name}; m += u.loud++.v; m ^= u.loud.v; }}",
            lambda: f"{{ Total {name}; {name}.add({e()}); t.wide += {name}.sum + {name}.tag; }}",
            lambda: f"{{ auto &{name} = {self.pick(['m', 'a[1]', 's.wide', '*p'])}; {body()} {name} += 3; }}",
            lambda: f"{{ auto {self.pick(['&', ''])}[n, r, u] = s; r ^= {e()}; m += n + u; }}",
            lambda: f"twice([&m, k = uint({e()}), l = Loud(1)]() mutable {{ m += k++ + l.v; }});",
            lambda: f"{{ Small<uint, 3> {name}{{}}; {name}[{e()}] = m; for (uint &y : {name}) m += y++; }}",
            lambda: f"std::swap({self.pick(['s, t', 'm, a[0]', 'o.inner, s'])});",
            lambda: (
                f"{{ ulong Inner::*{name} = &Inner::wide; s.*{name} += {e()}; bits.high ^= m; bits.flag = m & 1; }}"
            ),
        ]

    def _of_opencl(self, e):
        return [
            lambda: f"v.{self.pick(['xz', 'hi', 'odd', 'wx'])} {self.pick(['=', '+='])} (uint2)({e()}, v.y);",
            lambda: f"v = (uint4)(v.zw, {e()}, v.x) {self.pick(['+', '^', '>>', '*'])} v;",
            lambda: f"v[{e()} & 3] += v[m & 3];",
            lambda: "{ uint3 u = v.zyx; u.y++; vstore3(u, 0, a); }",
        ]

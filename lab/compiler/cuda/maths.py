"""CUDA's Math API: the functions and intrinsics of floats, doubles and integers, as tables.

A function is a row of `lab/program/functions/`, which its label names, or it is written in CUDA. There are about a
thousand, so clang is given only those that a program names.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import permutations, product

from lab.compiler.cuda.declarations import Declared, defined, labelled

_WORD = re.compile(r"\w+")
_FLOATS = ("float", "double")
_INTEGERS = ("int", "unsigned", "long", "unsigned long", "long long", "unsigned long long")
_NUMBERS = {
    "float": "float", "double": "double", "int": "int", "uint": "unsigned", "ll": "long long",
    "ull": "unsigned long long",
}  # fmt: skip
_ROUNDINGS = {"rn": "", "rz": "_rtz", "ru": "_rtp", "rd": "_rtn"}

# Each key is a result and its parameters. T stands for float and for double, and NAME=ROW gives a row of another name.
_OF_C = {
    "T: T": "sqrt cbrt exp exp2 expm1 log log2 log10 log1p logb sin cos tan sinh cosh tanh asin acos atan asinh acosh "
    "atanh floor ceil trunc rint nearbyint=rint round fabs erf erfc tgamma lgamma",
    "T: T, T": "fmin fmax fmod fdim pow hypot atan2 copysign nextafter remainder",
    "T: T, T, T": "fma",
    "T: T, int": "ldexp scalbn=ldexp",
    "T: T, long": "scalbln=ldexp",
    "T: T, int *": "frexp",
    "T: T, T *": "modf",
    "T: T, T, int *": "remquo",
    "long: T": "lrint lround",
    "long long: T": "llrint llround",
}
_BEYOND_C = {
    "T: T": "rsqrt rcbrt exp10 sinpi cospi erfinv erfcinv erfcx normcdf normcdfinv j0 j1 y0 y1 cyl_bessel_i0 "
    "cyl_bessel_i1",
    "T: T, T": "rhypot fdivide=divide",
    "T: int, T": "jn yn",
    "void: T, T *, T *": "sincos sincospi",
}
_TESTS = ("isnan", "isinf", "isfinite", "signbit")
_INTRINSICS = {
    "float: float": "__expf=exp __exp10f=exp10 __logf=log __log2f=log2 __log10f=log10 __sinf=sin __cosf=cos __tanf=tan "
    "__tanhf=tanh __frsqrt_rn=rsqrt",
    "float: float, float": "__fdividef=divide __powf=powr",
    "void: float, float *, float *": "__sincosf=sincos",
    "int: float": "__float_as_int=reinterpret __isnanf=isnan __isinff=isinf __finitef=isfinite __signbitf=signbit",
    "int: double": "__isnan=isnan __isinf=isinf __finite=isfinite __signbit=signbit",
    "unsigned: float": "__float_as_uint=reinterpret",
    "float: int": "__int_as_float=reinterpret",
    "float: unsigned": "__uint_as_float=reinterpret",
    "long long: double": "__double_as_longlong=reinterpret",
    "double: long long": "__longlong_as_double=reinterpret",
    "int: int": "__clz=clz __ffs=ffs",
    "int: long long": "__clzll=clz __ffsll=ffs",
    "int: unsigned": "__popc=popcount",
    "int: unsigned long long": "__popcll=popcount",
    "long: long": "labs=abs",
    "long long: long long": "llabs=abs",
    "unsigned: unsigned": "__brev=bitreverse",
    "unsigned long long: unsigned long long": "__brevll=bitreverse",
    "int: int, int": "__mulhi=mul_hi __hadd=hadd __rhadd=rhadd",
    "unsigned: unsigned, unsigned": "__umulhi=mul_hi __uhadd=hadd __urhadd=rhadd umin=min umax=max",
    "long long: long long, long long": "__mul64hi=mul_hi llmin=min llmax=max",
    "unsigned long long: unsigned long long, unsigned long long": "__umul64hi=mul_hi ullmin=min ullmax=max",
    "unsigned: unsigned, unsigned, int": "__fns=fns",
}
_DIRECTED = {
    "T: T, T": "add=+ sub=- mul=* div=/",
    "T: T": "sqrt rcp=recip",
}

# These are written in CUDA. Their parameters are called a, b, c and d.
_JOINED = "((unsigned long)b << 32 | a)"
_PICKED_BYTES = " | ".join(f"({_JOINED} >> 8 * (c >> {4 * k} & 7) & 255) << {8 * k}" for k in range(4))
_WRITTEN = {
    "__saturatef": ("float: float", "fminf(fmaxf(a, 0), 1)"),
    "__mul24": ("int: int, int", "(a << 8 >> 8) * (b << 8 >> 8)"),
    "__umul24": ("unsigned: unsigned, unsigned", "(a & 0xffffff) * (b & 0xffffff)"),
    "__sad": ("unsigned: int, int, unsigned", "max(a, b) - min(a, b) + c"),
    "__usad": ("unsigned: unsigned, unsigned, unsigned", "max(a, b) - min(a, b) + c"),
    "__funnelshift_l": ("unsigned: unsigned, unsigned, unsigned", f"{_JOINED} << (c & 31) >> 32"),
    "__funnelshift_r": ("unsigned: unsigned, unsigned, unsigned", f"{_JOINED} >> (c & 31)"),
    "__funnelshift_lc": ("unsigned: unsigned, unsigned, unsigned", f"{_JOINED} << min(c, 32u) >> 32"),
    "__funnelshift_rc": ("unsigned: unsigned, unsigned, unsigned", f"{_JOINED} >> min(c, 32u)"),
    "__byte_perm": ("unsigned: unsigned, unsigned, unsigned", _PICKED_BYTES),
    "__double2hiint": ("int: double", "__double_as_longlong(a) >> 32"),
    "__double2loint": ("int: double", "__double_as_longlong(a)"),
    "__hiloint2double": ("double: int, int", "__longlong_as_double((long long)a << 32 | (unsigned)b)"),
    "nan": ("double: const char *", '__builtin_nan("")'),
    "nanf": ("float: const char *", '__builtin_nanf("")'),
}
_WRITTEN_FOR_BOTH = {
    "ilogb": ("int: T", "isnan(a) ? -0x7fffffff - 1 : __builtin_ilogb(a)"),
    "norm3d": ("T: T, T, T", "hypot(hypot(a, b), c)"),
    "norm4d": ("T: T, T, T, T", "hypot(hypot(a, b), hypot(c, d))"),
    "norm": ("T: int, const T *", "({ double all = 0; while (a-- > 0) all = hypot(all, double(*b++)); all; })"),
    "rnorm3d": ("T: T, T, T", "rhypot(hypot(a, b), c)"),
    "rnorm4d": ("T: T, T, T, T", "rhypot(hypot(a, b), hypot(c, d))"),
    "rnorm": ("T: int, const T *", "1 / norm(a, b)"),
}

# SIMD within a word. Each has the letters that it comes with, and what it makes of the lanes X, Y and Z.
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_BY_LANE = {
    "abs": ("-", "abs(X)"), "neg": ("-", "-X"), "add": ("-", "X + Y"), "sub": ("-", "X - Y"),
    "abs{}s": ("s", "min(abs(X), MOST)"), "neg{}s": ("s", "min(-X, MOST)"),
    "add{}s": ("su", "max(min(X + Y, MOST), LEAST)"), "sub{}s": ("su", "max(min(X - Y, MOST), LEAST)"),
    "min{}": ("su", "min(X, Y)"), "max{}": ("su", "max(X, Y)"), "absdiff{}": ("su", "abs(X - Y)"),
    "avg{}": ("su", "X + Y + (X + Y >= 0) >> 1"), "hadd{}": ("u", "X + Y >> 1"), "sad{}": ("su", "abs(X - Y)"),
    **{
        f"{kind}{name}{{}}": ("-" if name in ("eq", "ne") else "su", f"{sign}(X {symbol} Y)")
        for kind, sign in (("cmp", "-"), ("set", "+"))
        for name, symbol in _COMPARISONS.items()
    },
}  # fmt: skip
_OF_THREE = {"{0}3": "{0}({0}(X, Y), Z)", "add{0}": "{0}(LANE(X + Y), Z)"}
"""The instructions for dynamic programming, each for `min` and `max`."""


def _labelled(name: str, signature: str, operation: str) -> Declared:
    result, parameters = signature.split(": ")
    return labelled(result, name, *parameters.split(", "), operation=operation)


def _written(name: str, signature: str, value: str) -> Declared:
    result, types = signature.split(": ")
    parameters = ", ".join(map("{} {}".format, types.split(", "), "abcd"))
    return defined(result, name, parameters, value)


def _entries(table: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each name, with its signature and its operation."""
    for signature, entries in table.items():
        for name, _, operation in (entry.partition("=") for entry in entries.split()):
            yield name, signature, operation or name


def _forms(name: str, signature: str) -> Iterator[tuple[str, str]]:
    """The overloads for float and for double, and the name that ends in f."""
    yield from ((name, signature.replace("T", type_)) for type_ in _FLOATS)
    yield f"{name}f", signature.replace("T", "float")


def _promoting(name: str, signature: str) -> Declared:
    """As in <cmath>, integers and mixed arguments are converted to double."""
    result, types = signature.split(": ")
    own = [f"T{k}" if type_ == "T" else type_.replace("T", "double") for k, type_ in enumerate(types.split(", "))]
    free = [type_ for type_ in own if type_[0] == "T"]
    are_numbers = " && ".join(f"(__is_arithmetic({type_}) || __is_enum({type_}))" for type_ in free)
    given = ", ".join(f"double({x})" if type_ in free else x for type_, x in zip(own, "abc", strict=False))
    _, line = _written(name, f"{result.replace('T', 'double')}: {', '.join(own)}", f"{name}({given})")
    return name, f"template <class {', class '.join(free)}, class = char[{are_numbers} ? 1 : -1]> {line}"


def _of_floats() -> Iterator[Declared]:
    for name, signature, operation in (*_entries(_OF_C), *_entries(_BEYOND_C)):
        yield from (_labelled(*form, operation) for form in _forms(name, signature))
    for name, (signature, value) in _WRITTEN_FOR_BOTH.items():
        yield from (_written(*form, value) for form in _forms(name, signature))
    yield from (_written("hypot", f"{t}: {t}, {t}, {t}", "hypot(hypot(a, b), c)") for t in _FLOATS)
    for name, type_ in product(_TESTS, _FLOATS):
        yield _labelled(name, f"bool: {type_}", name)
    for name, signature, _ in _entries({**_OF_C, "bool: T": " ".join(_TESTS), "int: T": "ilogb"}):
        yield _promoting(name, signature)


def _with_roundings() -> Iterator[Declared]:
    for suffix, rounding in _ROUNDINGS.items():
        for (name, signature, operation), type_ in product(_entries(_DIRECTED), _FLOATS):
            yield _labelled(f"__{type_[0]}{name}_{suffix}", signature.replace("T", type_), operation + rounding)
        for name, type_ in (("fmaf", "float"), ("fmaf_ieee", "float"), ("fma", "double")):
            yield _labelled(f"__{name}_{suffix}", "T: T, T, T".replace("T", type_), f"fma{rounding}")
        for source, target in permutations(_NUMBERS, 2):
            is_exact = target == "double" and source in ("int", "uint")
            if {source, target} & {*_FLOATS} and (source, target) != _FLOATS and not (is_exact and rounding):
                operation = f"convert_{target}_sat{rounding or '_rte'}"
                yield _labelled(f"__{source}2{target}_{suffix}", f"{_NUMBERS[target]}: {_NUMBERS[source]}", operation)


def _least_and_greatest() -> Iterator[Declared]:
    for name in ("min", "max"):
        for type_ in (*_INTEGERS, *_FLOATS):
            yield _labelled(name, f"{type_}: {type_}, {type_}", f"f{name}" if type_ in _FLOATS else name)
        for narrow, wide in (*zip(_INTEGERS[::2], _INTEGERS[1::2], strict=True), _FLOATS):
            for a, b in permutations((narrow, wide)):
                yield _written(name, f"{wide}: {a}, {b}", f"{name}(({wide})a, ({wide})b)")
    yield from (_labelled("abs", f"{type_}: {type_}", "abs") for type_ in (*_INTEGERS[::2], *_FLOATS))


def _lane(word: str, k: int, bits: int, letter: str) -> str:
    """Lane k of a word, as an int. It has a sign unless the letter is u."""
    if letter == "u":
        return f"int({word} >> {k * bits} & {2**bits - 1})"
    return f"(int({word}) << {32 - (k + 1) * bits} >> {32 - bits})"


def _lanes(formula: str, count: int, letter: str) -> list[str]:
    bits = 32 // count
    most, least = (2**bits - 1, 0) if letter == "u" else (2 ** (bits - 1) - 1, -(2 ** (bits - 1)))
    fixed = {"MOST": str(most), "LEAST": str(least), "LANE": "ushort" if letter == "u" else "short"}

    def of_lane(k: int) -> str:
        names = fixed | {name: _lane(word, k, bits, letter) for name, word in zip("XYZ", "abc", strict=True)}
        return re.sub(r"[A-Z]+", lambda name: names[name[0]], formula)

    return [f"unsigned({of_lane(k)})" for k in range(count)]


def _packed(lanes: list[str]) -> str:
    bits = 32 // len(lanes)
    return " | ".join(f"({lane} & {2**bits - 1}) << {k * bits}" for k, lane in enumerate(lanes))


def _of_words(formula: str, type_: str = "unsigned") -> str:
    return f"{type_}: {', '.join(type_ for name in 'XYZ' if name in formula)}"


def _within_words() -> Iterator[Declared]:
    for (stem, (letters, formula)), count in product(_BY_LANE.items(), (2, 4)):
        for letter in letters:
            lanes = _lanes(formula, count, letter)
            value = " + ".join(lanes) if stem == "sad{}" else _packed(lanes)
            yield _written(f"__v{stem.format(letter.strip('-'))}{count}", _of_words(formula), value)
    for letter, type_, prefix in (("s", "int", ""), ("u", "unsigned", "u")):
        for name, count, first in (("__dp4a", 4, 0), ("__dp2a_lo", 2, 0), ("__dp2a_hi", 2, 2)):
            terms = (f"{_lane('a', k, 32 // count, letter)} * {_lane('b', first + k, 8, letter)}" for k in range(count))
            yield _written(name, _of_words("XYZ", type_), f"c + {' + '.join(terms)}")
            terms = (f"a.{'xyzw'[k]} * b.{'xyzw'[first + k]}" for k in range(count))
            vectors = f"{prefix}{'char4' if count == 4 else 'short2'}, {prefix}char4"
            yield _written(name, f"{type_}: {vectors}, {type_}", f"c + {' + '.join(terms)}")


def _for_dynamic_programming() -> Iterator[Declared]:
    for (pick, test), (letter, type_) in product((("min", "<="), ("max", ">=")), (("s", "int"), ("u", "unsigned"))):
        formulas = {(stem.format(pick), ""): formula.format(pick) for stem, formula in _OF_THREE.items()}
        if letter == "s":
            plain = {**formulas, (pick, ""): f"{pick}(X, Y)"}
            formulas |= {(stem, "_relu"): f"max({formula}, 0)" for (stem, _), formula in plain.items()}
        for (stem, relu), formula in formulas.items():
            whole = formula.replace("LANE", "").translate(str.maketrans("XYZ", "abc"))
            yield _written(f"__vi{stem}_{letter}32{relu}", _of_words(formula, type_), whole)
            yield _written(f"__vi{stem}_{letter}16x2{relu}", _of_words(formula), _packed(_lanes(formula, 2, letter)))
        yield _written(f"__vib{pick}_{letter}32", f"{_of_words('XY', type_)}, bool *", f"*c = a {test} b, {pick}(a, b)")
        (low, high), picked = _lanes(f"X {test} Y", 2, letter), _packed(_lanes(f"{pick}(X, Y)", 2, letter))
        signature = f"{_of_words('XY')}, bool *, bool *"
        yield _written(f"__vib{pick}_{letter}16x2", signature, f"*c = {high}, *d = {low}, {picked}")


def _common() -> Iterator[Declared]:
    yield from (*_of_floats(), *_with_roundings(), *_least_and_greatest())
    yield from (_labelled(*entry) for entry in _entries(_INTRINSICS))
    yield from (_written(name, *definition) for name, definition in _WRITTEN.items())
    standard = [name + suffix for name, *_ in _entries({**_OF_C, "": "ilogb nan"}) for suffix in ("", "f")]
    for name in (*standard, *_TESTS, "abs", "labs", "llabs"):
        yield name, f"namespace std {{ using ::{name}; }}"


@cache
def table(with_simd: bool = True) -> dict[str, list[str]]:
    """The lines of each name. Those for SIMD within a word take the longest to write."""
    lines = defaultdict(list)
    for name, line in (*_common(), *((*_within_words(), *_for_dynamic_programming()) if with_simd else ())):
        lines[name].append(line)
    return dict(lines)


def declared(words: Iterable[str]) -> list[str]:
    """The functions that these words name, each after those that it calls."""
    wanted, seen, lines = set(words), set(), []
    known = table(any(word.startswith(("__v", "__dp")) for word in wanted))

    def declare(name: str) -> None:
        if name in known and name not in seen:
            seen.add(name)
            for word in _WORD.findall(" ".join(line.partition("{")[2] for line in known[name])):
                declare(word)
            lines.extend(known[name])

    for name in sorted(wanted & known.keys()):
        declare(name)
    return lines

"""CUDA's Math API and clang's `__builtin_` functions, against the host's C library and Python's exact arithmetic."""

import ctypes
import ctypes.util
import itertools
import math
import operator
import re
from fractions import Fraction

import numpy as np
import pytest

from lab.compiler.cuda import maths
from lab.plan import Buffer, Launch, Plan, Source
from lab.simulator import execute
from tests.conftest import require
from tests.cuda.running import run

C_TYPES = {"f": "float", "d": "double", "I": "unsigned", "l": "long"}
WORDS = [0, 1, 0x7FFF8000, 0x80007FFF, 0xFFFFFFFF, 0x807F01FE, 0x12345678, 0x80000000, 0xFEDC0021]
TRIPLES = list(itertools.product(WORDS, repeat=3))


def evaluated(expressions, rows, code, result=None, before=""):
    """Each expression of `a`, `b` and `c`, for each row of their values."""
    data, result = np.array(rows, code), np.dtype(result or code)
    stores = "\n".join(f"out[{k} * blockDim.x + t] = ({text});" for k, text in enumerate(expressions))
    text = (
        f"{before}\n__global__ void k({C_TYPES[code]} *x, {C_TYPES[result.char]} *out) {{ int t = threadIdx.x, n;"
        f"auto a = x[3 * t], b = x[3 * t + 1], c = x[3 * t + 2], w = a; bool p, q;\n{stores} }}"
    )
    out = Buffer("out", result, len(expressions) * len(data), is_output=True)
    launch = Launch(Source("k.cu", text, trusted=True), "k", (len(data),), (len(data),), ("x", "out"))
    found = execute(Plan((Buffer("x", data.dtype, data.size, data.ravel()), out), (launch,)))["out"]
    return dict(zip(expressions, found.reshape(len(expressions), -1), strict=True))


def float_rows(code):
    info = np.finfo(code)
    values = [0.0, -0.0, 1, -1, 0.1, -0.75, 2.5, 3, -7.3, 30.1, 1e9, info.max, info.smallest_subnormal, np.inf, np.nan]
    pairs = itertools.product(values, repeat=2)
    return np.array([(a, b, values[(2 * k + k // 15) % 15]) for k, (a, b) in enumerate(pairs)], code)


def unlike(got, wanted, ulps=0, floor=0):
    wanted = np.array(wanted).astype(got.dtype)
    near = abs(got - wanted) <= ulps * np.spacing(np.maximum(abs(wanted), floor, dtype=got.dtype))
    same = ((got == wanted) | near) & ((np.signbit(got) == np.signbit(wanted)) | bool(floor))
    return [(k, got[k], wanted[k]) for k in np.flatnonzero(~same & ~(np.isnan(got) & np.isnan(wanted)))][:3]


EXACT = "sqrt logb floor ceil trunc rint nearbyint round fabs fmod:ab fdim:ab copysign:ab nextafter:ab remainder:ab "
EXACT += "fma:abc ldexp:a3 scalbn:a3 frexp:an modf:aw remquo:abn"
CLOSE = "cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf erfc "
CLOSE += "tgamma pow:ab hypot:ab atan2:ab"
WITH_ZEROS = "lgamma j0 j1 y0 y1 jn:3a yn:3a"
"""Near their zeros only the absolute error is small, on a GPU too."""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("code", "form"), [
    ("f", "{}f"), ("f", "std::{}"), ("d", "{}"), ("f", "__builtin_{}f"), ("d", "__builtin_{}"),
])  # fmt: skip
def test_standard_functions_agree_with_the_c_library(code, form):
    require(path := ctypes.util.find_library("m"), "there is no C library to compare with")
    library, rows, real = ctypes.CDLL(path), float_rows(code), np.ctypeslib.as_ctypes_type(code)
    cases = {}
    for names, ulps, floor in ((EXACT, 0, 0), (CLOSE, 8, 0), (WITH_ZEROS, 16, 1)):
        for name, _, letters in (entry.partition(":") for entry in names.split()):
            if name[0] in "jy" and not form.startswith("{"):
                continue
            function, letters = getattr(library, name + "f" * (code == "f")), letters or "a"
            function.restype = real
            pointers = {"3": 3, "n": ctypes.byref(ctypes.c_int()), "w": ctypes.byref(real())}
            given = (pointers | dict(zip("abc", map(real, row), strict=True)) for row in rows.tolist())
            text = f"{form.format(name)}({', '.join('&' + x if x in 'nw' else x for x in letters)})"
            cases[text] = [function(*map(args.get, letters)) for args in given], ulps, floor
    got = evaluated(cases, rows, code)
    assert {text: wrong for text, case in cases.items() if (wrong := unlike(got[text], *case))} == {}


def rounded(exact, suffix, dtype):
    """Of a fraction that is not 0."""
    info, size = np.finfo(dtype), abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent - (size < Fraction(2) ** exponent), info.minexp) - info.nmant)
    is_outwards = suffix == ("ru" if exact > 0 else "rd")
    size = unit * (round if suffix == "rn" else math.ceil if is_outwards else math.floor)(size / unit)
    if size > Fraction(float(info.max)):
        size = math.inf if suffix == "rn" or is_outwards else info.max
    return float(size) * (1 if exact > 0 else -1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("code", "fd")
def test_intrinsics_round_exactly_in_each_direction(code):
    operations = {
        f"__{code}add_%s(a, b)": lambda a, b, c: a + b, f"__{code}sub_%s(a, b)": lambda a, b, c: a - b,
        f"__{code}mul_%s(a, b)": lambda a, b, c: a * b, f"__{code}div_%s(a, b)": lambda a, b, c: a / b,
        f"__{code}rcp_%s(a)": lambda a, b, c: 1 / a, f"__fma{code.strip('d')}_%s(a, b, c)": lambda a, b, c: a * b + c,
        f"__{code}sqrt_%s(a)": lambda a, b, c: Fraction(math.isqrt(int(a * 4**1200)), 2**1200),
    }  # fmt: skip
    rows, cases = float_rows(code), {}
    for (text, operation), suffix in itertools.product(operations.items(), ("rn", "rz", "ru", "rd")):
        cases[text % suffix] = []
        for row in rows:
            used = [x if name in text.partition("(")[2] else 1 for name, x in zip("abc", row.tolist(), strict=True)]
            try:
                exact = operation(*map(Fraction, used))
            except (ValueError, OverflowError, ZeroDivisionError):  # No rounding takes place.
                exact = None
            if exact:
                wanted = rounded(exact, suffix, code)
            elif "sqrt" in text:
                wanted = np.sqrt(row[0])
            elif "fma" in text and np.isfinite(row[:2]).all() and np.isinf(row[2]):
                wanted = row[2]
            elif exact == 0 and suffix == "rd" and text[3:6] in ("add", "sub", "maf", "ma_"):
                wanted = -operation(-row[0], row[1] if "fma" in text else -row[1], -row[2])
            else:
                wanted = operation(*row)
            cases[text % suffix].append(wanted)
    got = evaluated(cases, rows, code)
    assert {text: wrong for text, wanted in cases.items() if (wrong := unlike(got[text], wanted))} == {}


def lanes(word, count, signed):
    return np.array([word], "<u4").view(f"<{'i' if signed else 'u'}{4 // count}").tolist()


def simd_cases():
    """Each call, with the count and the sign of its lanes, their function, and whether results saturate."""
    plain = {"add": operator.add, "sub": operator.sub, "min": min, "max": max, "absdiff": lambda x, y: abs(x - y)}
    plain["avg"] = lambda x, y: int(math.copysign(math.ceil(abs(x + y) / 2), x + y))
    for count in (2, 4):
        for name, function in (("abs", abs), ("neg", operator.neg), ("add", operator.add), ("sub", operator.sub)):
            args = "a, b" if name in plain else "a"
            yield f"__v{name}{count}({args})", count, True, function, False
            yield f"__v{name}ss{count}({args})", count, True, function, True
        yield f"__vhaddu{count}(a, b)", count, False, lambda x, y: (x + y) // 2, False
        for letter in "su":
            for name, function in plain.items():
                ending = "s" * (name in ("add", "sub"))
                yield f"__v{name}{letter}{ending}{count}(a, b)", count, letter == "s", function, bool(ending)
            for name, (kind, true) in itertools.product(
                ("eq", "ne", "lt", "le", "gt", "ge"), (("cmp", -1), ("set", 1))
            ):
                test, own = getattr(operator, name), "" if name in ("eq", "ne") else letter
                yield (
                    f"__v{kind}{name}{own}{count}(a, b)",
                    count,
                    letter == "s",
                    lambda x, y, t=test, k=true: k * t(x, y),
                    False,
                )
    yield "__vimax3_s16x2(a, b, c)", 2, True, max, False
    yield "__vimin3_u32(a, b, c)", 1, False, min, False
    yield "__vimin_s16x2_relu(a, b)", 2, True, lambda x, y: max(min(x, y), 0), False
    yield "__vimin3_s32_relu(a, b, c)", 1, True, lambda *xs: max(min(xs), 0), False
    yield "__viaddmax_u16x2(a, b, c)", 2, False, lambda x, y, z: max((x + y) % 2**16, z), False
    yield "__vibmax_s16x2(a, b, &p, &q), p << 16 | q", 2, True, operator.ge, False
    yield "__vibmin_u32(a, b, &p), p", 1, False, operator.le, False
    yield "__hadd(int(a), int(b))", 1, True, lambda x, y: (x + y) // 2, False
    yield "__urhadd(a, b)", 1, False, lambda x, y: (x + y + 1) // 2, False


def test_simd_within_a_word():
    cases, rows = list(simd_cases()), TRIPLES[::4]
    got, wanted = evaluated([case[0] for case in cases], rows, "I"), {}
    for text, count, signed, function, is_held in cases:
        bits, arity = 32 // count, len(set(re.findall(r"\b[abc]\b", text)))
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
        results = (map(function, *(lanes(word, count, signed) for word in row[:arity])) for row in rows)
        wanted[text] = [
            sum((min(max(x, low), high) if is_held else x) % 2**bits << bits * k for k, x in enumerate(result))
            for result in results
        ]
    assert [text for text in wanted if got[text].tolist() != wanted[text]] == []


def dot(a, b, count, signed, first=0):
    return sum(map(operator.mul, lanes(a, count, signed), lanes(b, 4, signed)[first:]))


def permuted(a, b, selectors):
    pool = lanes(a, 4, False) + lanes(b, 4, False)
    return sum(pool[selectors // 16**k % 8] << 8 * k for k in range(4))


def signed(word):
    return lanes(word, 1, True)[0]


def test_integer_intrinsics_and_clangs_built_ins():
    cases = {
        "__byte_perm(a, b, c)": permuted,
        "__dp4a(a, b, c)": lambda a, b, c: dot(a, b, 4, False) + c,
        "__dp4a(int(a), int(b), int(c))": lambda a, b, c: dot(a, b, 4, True) + c,
        "__dp4a(*(char4 *)&a, *(char4 *)&b, c)": lambda a, b, c: dot(a, b, 4, True) + c,
        "__dp2a_lo(int(a), int(b), int(c))": lambda a, b, c: dot(a, b, 2, True) + c,
        "__dp2a_hi(*(ushort2 *)&a, *(uchar4 *)&b, c)": lambda a, b, c: dot(a, b, 2, False, 2) + c,
        "__vsads2(a, b)": lambda a, b, c: sum(abs(x - y) for x, y in zip(lanes(a, 2, 1), lanes(b, 2, 1), strict=True)),
        "__sad(a, b, c)": lambda a, b, c: abs(signed(a) - signed(b)) + c,
        "__funnelshift_lc(a, b, c)": lambda a, b, c: (b << 32 | a) << min(c, 32) >> 32,
        "__funnelshift_rc(a, b, c)": lambda a, b, c: (b << 32 | a) >> min(c, 32),
        "__fns(a, 4, 2)": lambda a, b, c: [*(k for k in range(4, 32) if a >> k & 1), -1, -1][1],
        "__fns(a, 20, -1)": lambda a, b, c: (a % 2**21).bit_length() - 1,
        "__fns(a, 0, 0)": lambda a, b, c: a % 2 - 1,
        "__builtin_add_overflow(a, b, &w)": lambda a, b, c: a + b >= 2**32,
        "__builtin_usub_overflow(a, b, &w) + w": lambda a, b, c: (a < b) + a - b,
        "__builtin_smul_overflow(a, b, &n)": lambda a, b, c: not -(2**31) <= signed(a) * signed(b) < 2**31,
        "__builtin_addc(a, b, 1, &w), w": lambda a, b, c: a + b + 1 >> 32,
        "__builtin_elementwise_add_sat(a, b)": lambda a, b, c: min(a + b, 2**32 - 1),
        "__builtin_reduce_max(Two{int(a), int(b)})": lambda a, b, c: max(signed(a), signed(b)),
        "__builtin_clrsb(a)": lambda a, b, c: 31 - max(signed(a), ~signed(a)).bit_length(),
        "__builtin_abs(a)": lambda a, b, c: abs(signed(a)),
    }  # fmt: skip
    got = evaluated(cases, TRIPLES, "I", before="typedef int Two __attribute__((vector_size(8)));")
    assert [text for text, f in cases.items() if got[text].tolist() != [f(*row) % 2**32 for row in TRIPLES]] == []


VALUES = {
    "lrintf(2.5f)": 2, "lroundf(2.5f)": 3, "llround(-1e15 - 0.5)": -(10**15) - 1, "__builtin_lrint(3.5)": 4,
    "frexpf(48, &n), n": 6, "__builtin_frexp(0.125, &n), n": -2, "modff(-2.75f, &x), x": -2,
    "remquof(29, 3, &n), n": 10,
    "sincosf(1, &x, &y), x - y": math.sin(1) - math.cos(1), "sincospif(1.5f, &x, &y), x + y": -1,
    "__builtin_sincosf(0, &x, &y), y": 1, "ilogbf(NAN)": -(2**31), "ilogb(1e300)": 996, "ilogb(9)": 3,
    "scalblnf(1, 1L << 40)": math.inf, "std::pow(2, 0.5f)": 2**0.5, "sizeof(std::fma(1.f, 2.f, 3))": 8,
    "std::isnan(3) + std::isinf(nan(\"\")) + isnan(nanf(\"\"))": 1, "__powf(-2, 2) != 4": 1, "rcbrt(-8.0)": -0.5,
    "std::hypot(2.f, 3.f, 6.f)": 7,
    "norm4df(3e30f, 4e30f, 12e30f, 84e30f)": 85e30, "rnorm3d(2.0, 3.0, 6.0)": 1 / 7, "x = -3, normf(1, &x)": 3,
    "erf(erfinv(0.3))": 0.3, "erfinv(1e-20)": 1e-20 * math.pi**0.5 / 2, "erfinvf(-1)": -math.inf,
    "erfc(erfcinv(1e-100))": 1e-100, "normcdf(normcdfinv(0.975))": 0.975, "normcdff(1)": 0.8413447461,
    "erfcx(2.0)": math.exp(4) * math.erfc(2), "erfcx(26.0)": math.exp(676) * math.erfc(26),
    "cyl_bessel_i0(1.0)": 1.2660658778, "cyl_bessel_i1f(-1)": -0.565159104, "__float2int_rd(-0.5f)": -1,
    "__double2uint_rn(1e20)": 2**32 - 1, "__int2float_ru(16777217) - 16777216": 2,
    "__double2float_rz(1e300) / FLT_MAX": 1,
    "CUDART_SQRT_2PI_HI + CUDART_LN2_F": math.tau**0.5 + math.log(2), "__float_as_uint(CUDART_NAN_F) >> 8": 0x7FFFFF,
    "CUDART_MIN_DENORM_F * CUDART_TWO_TO_126_F": 2**-23, "int(sizeof(UINT64_C(1))) + INT_LEAST8_MIN": -120,
    "std::int_fast64_t(INTPTR_MAX) - LLONG_MAX + FLT_MAX_EXP + FP_ILOGB0 / INT32_MIN": 129,
    "__builtin_fpclassify(0, 1, 2, 3, 4, x = 1e-40f)": 3, "__builtin_powif(x = 2, 3)": 8,
}  # fmt: skip


@pytest.mark.parametrize("more", ["", "std::clamp(t, 0, 1); const float M_PI_F = 3;"])
def test_known_values(more):
    """With `std::clamp`, the C++ library declares the host's maths too."""
    body = "int n; float x, y;" + "".join(f"out[{k}] = ({text});" for k, text in enumerate(VALUES))
    got = dict(zip(VALUES, run(body + more, size=len(VALUES), type_="double"), strict=True))
    assert got == pytest.approx(VALUES, rel=1e-6, abs=0)


def test_every_declaration_compiles_and_only_those_named_are_made():
    assert run("out[0] = 1;", f"namespace names {{ using {', '.join(f'::{name}' for name in maths.table())}; }}") == [1]
    assert len(maths.declared({"sqrtf", "out"})) == 2

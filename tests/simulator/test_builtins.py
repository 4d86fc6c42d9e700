"""OpenCL's built-in functions give what PoCL gives, on values at the edges, within the specification's ulps.

The table is clang's own header of declarations, which comes with PoCL. The tests take each function in each of its
shapes, and a sample of its types. `python -m tests.simulator.test_builtins` takes every declaration, in some minutes.
"""

import random
import re
import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from lab import devices
from lab.plan import Buffer, Launch, Plan, Source
from lab.simulator import record
from tests.conftest import require
from tests.kernels import traced

TYPES = dict(zip("char uchar short ushort int uint long ulong half float double".split(), map(np.dtype, "bBhHiIlLefd"), strict=True))  # fmt: skip  # noqa: E501, SIM905
SECTIONS = "Explicit conversions|Math f|Integer F|Common F|Geometric F|Relational F|Vector Data|Miscellaneous V"
DECLARATION = re.compile(r"^(\w+) __ovld (?:__cnfn |__purefn )?(\w+)\((.*)\);", re.MULTILINE)
PARAMETER = re.compile(r"(const )?(__\w+ )?(size_t|[a-z]+)(\d*) ?(\*?)( ?\w+)?")
EDGES = 18
ITEMS = EDGES**2
ALONE = [0, 41, 116, 285, 323]
"""These work-items are run again one at a time, when the machine holds scalars in place of arrays."""

ULPS = {
    16: "pow pown powr rootn erf erfc tgamma", 6: "atan2pi atan2 tanpi",
    5: "asinpi acospi atanpi atan atanh tan tanh", 3: "exp exp2 exp10 expm1 log log2 log10 sqrt smoothstep",
    4: "sin cos sincos sinpi cospi asin acos asinh acosh sinh cosh hypot",
    2: "cbrt rsqrt log1p degrees radians", 10: "length distance normalize", 8192: "lgamma lgamma_r",
}  # fmt: skip
ULPS = {name: ulps for ulps, names in ULPS.items() for name in names.split()}
TAME = r"(native|half|fast)_.*|mad|mix|dot|cross|smoothstep|m(ul|ad)24|convert_u?(char|short|int|long)\d*(_rt.)?"
"""These are defined, or accurate, only for ordinary values."""
ANY_ZERO = r"f?m(in|ax)(mag)?|clamp|(sin|cos|a?tan)pi|fract|tgamma"
"""The sign of their zeros is open, or PoCL has it wrong."""
DEPENDS_ON_WIDTH = (
    r"nan|nextafter|is|signbit|fract|v(load|store)|convert_half\d*_rt[zpn]|(bit)?select|shuffle|mad$|smoothstep|cross"
)
"""For halves, these do not give what they give for floats."""


class Declared(NamedTuple):
    result: str
    name: str
    parameters: str

    def __str__(self):
        return f"{self.result} {self.name}({self.parameters})"

    @property
    def parts(self):
        """For each parameter: whether it is const, its address space, its type, its width, and its star."""
        return [PARAMETER.fullmatch(text.strip()).groups("")[:5] for text in self.parameters.split(",")]

    @property
    def has_halves(self):
        """As values, which PoCL lacks on a CPU. They may always be in memory."""
        return bool(re.search(r"\bhalf\d*\b(?! \*)", str(self))) or (
            "half" in self.parameters and "_half" not in self.name
        )


@cache
def header(name):
    paths = [Path(prefix, "share/pocl/include", name) for prefix in (sys.prefix, sys.base_prefix, "/usr")]
    require(any(path.exists() for path in paths), "PoCL's headers are missing")
    return next(path for path in paths if path.exists()).read_text()


@cache
def declarations():
    sections = re.split(r"^// OpenCL v(?=.* - )", header("opencl-c.h"), flags=re.MULTILINE)
    text = "".join(section for section in sections if re.match(f".* - ({SECTIONS})", section))
    found = [Declared(*groups) for groups in dict.fromkeys(DECLARATION.findall(text))]
    spaces = ("", "__global ", "__private ")
    return [
        one for one in found if all(space in spaces and not (star and not space) for _, space, _, _, star in one.parts)
    ]


def sample():
    """Of each function: every scalar form, and one of each other shape. Conversions have too many scalar forms."""
    shapes = defaultdict(list)
    for one in declarations():
        widths = tuple((space, bool(width)) for _, space, _, width, _ in one.parts)
        name = (
            re.sub(r"(?<=[a-z])\d+(?=_|$)", "N", one.name) if re.match("convert|vload|vstore", one.name) else one.name
        )
        is_scalar = not re.search(r"\d", one.result + one.parameters) and not name.startswith("convert")
        shapes[name, widths, one.has_halves, one.parameters if is_scalar else ""].append(one)
    choose = random.Random(0)
    return [choose.choice([one for one in alike if "16" not in str(one)] or alike) for alike in shapes.values()]


def edges(type_, position, is_tame):
    """Over the work-items, the first two arguments meet in all pairs."""
    dtype = TYPES[type_]
    if is_tame:
        values = np.arange(EDGES) * (0.25 if dtype.kind == "f" else 3) + 1 + 8 * position
    elif dtype.kind == "f":
        info, large = np.finfo(dtype), {"half": 300, "float": 3e30, "double": 3e300}[type_]
        values = [0.0, -0.0, 1, -1, 0.5, -2, 2.5, -3.5, 0.3, 255.5, -1000.7, large, -1 / large]
        values += [info.max, info.smallest_subnormal, np.inf, -np.inf, np.nan]
    else:
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 8, 31, 64, 127, info.max, info.max - 1, info.max // 2 + 1, info.max // 3]
        values += [x if info.min else x % 2**info.bits for x in (-1, -2, -3, -100)] + [info.min or 128]
    k = np.arange(ITEMS + 16) % ITEMS
    return np.array(values, dtype)[(k, k // EDGES, 5 * k + k // EDGES)[position] % EDGES]


class Calls:
    """A kernel in which each work-item makes each call once."""

    def __init__(self, chosen):
        self.inputs, self.sizes, self.outputs = {}, defaultdict(int), []
        lines = [self.call(one) for one in chosen]
        buffers = [Buffer(name, data.dtype, data.size, data) for name, data in self.inputs.items()]
        buffers += [
            Buffer(f"out_{t}", TYPES[t], n, np.zeros(n, TYPES[t]), is_output=True) for t, n in self.sizes.items()
        ]
        parameters = ", ".join(f"global {buffer.name.split('_')[1]} *{buffer.name}" for buffer in buffers)
        text = "\n".join([f"kernel void k({parameters}) {{ const size_t g = get_global_id(0);", *lines, "}"])
        launch = Launch(Source("k.cl", text, trusted=True), "k", (ITEMS,), (EDGES,), tuple(b.name for b in buffers))
        self.plan = Plan(tuple(buffers), (launch,))

    def input(self, one, type_, position):
        # In a vector, these functions of PoCL are wrong in a tiny lane that has a huge one beside it.
        is_tame = bool(re.fullmatch(TAME, one.name) or re.match(r"float\d+ (sin|cos|sincos|tan)\(", str(one)))
        name = f"{'tame' if is_tame else 'edge'}_{type_}_{position}"
        self.inputs[name] = edges(type_, position, is_tame)
        return name

    def output(self, one, type_, width, is_aligned=False):
        lanes, start = int(width or 1), self.sizes[type_]
        room = 4 if is_aligned and lanes == 3 else lanes
        self.sizes[type_] += -(-ITEMS * room // 16) * 16
        self.outputs.append((one, f"out_{type_}", start + room * np.arange(ITEMS)[:, None] + np.arange(lanes)))
        return f"out_{type_} + {start}"

    def store(self, one, type_, width, value):
        place = self.output(one, type_, width)
        return f"vstore{width}({value}, g, {place});" if width else f"({place})[g] = {value};"

    def call(self, one):
        before, args, after = "", [], ""
        for position, (const, space, type_, width, star) in enumerate(one.parts):
            if type_ == "size_t":
                args.append("g / 16" if "load" in one.name else "g")
            elif const and star:
                args.append(self.input(one, type_, 0))
            elif not star:
                name = self.input(one, type_, position)
                args.append(f"vload{width}(0, {name} + g)" if width else f"{name}[g]")
            elif one.result == "void":
                args.append(self.output(one, type_, one.parts[0][3], "vstorea" in one.name))
            elif space == "__global ":
                args.append(f"(global {type_}{width} *)({self.output(one, type_, width, True)}) + g")
            else:
                before, after = f"{type_}{width} second;", self.store(one, type_, width, "second")
                args.append("&second")
        call = f"{one.name}({', '.join(args)})"
        whole = f"{call};" if one.result == "void" else self.store(one, *PARAMETER.match(one.result).group(3, 4), call)
        return f"{{ {before} {whole} {after} }}"

    def arguments(self, one, item, lane):
        given = [(k, t, width) for k, (_, _, t, width, star) in enumerate(one.parts) if not star and t != "size_t"]
        return [self.inputs[self.input(one, t, k)][item + (lane if width else 0)] for k, t, width in given]


def agree(name, got, wanted):
    if got.dtype.kind != "f":
        return got == wanted
    is_tame = re.fullmatch(TAME, name) and not name.startswith("convert")
    ulps = 8192 if is_tame else ULPS.get(name, 0) + (name in ULPS)
    near = abs(got - wanted) <= ulps * np.spacing(np.minimum(abs(wanted), np.finfo(got.dtype).max / 2))
    same_sign = (np.signbit(got) == np.signbit(wanted)) | bool(re.fullmatch(ANY_ZERO, name))
    return (((got == wanted) | near) & same_sign) | (np.isnan(got) & np.isnan(wanted))


def is_left_open(name, args, wanted):
    """By the specification. Or PoCL departs from it, and then `test_values_that_the_specification_fixes` has a row."""
    match name:
        case "min" | "max" | "normalize":
            return bool(np.isnan(args).any())
        case "lgamma_r":
            return args[0] <= 0 and args[0] == np.floor(args[0])
        case "length" | "distance":  # The largest float and infinity are one ulp apart.
            return np.isinf(wanted) and wanted.dtype == np.float64 and not np.isinf(args).any()
    return False


def differences(chosen, device):
    calls = Calls(chosen)
    real, simulated = (devices.execute(calls.plan, one) for one in (device, devices.SIMULATOR))
    (launch,) = calls.plan.launches
    alone = [replace(launch, global_size=(1,), local_size=(1,), offset=(item,)) for item in ALONE]
    scalars = record(replace(calls.plan, launches=tuple(alone))).outputs
    for one, buffer, cells in calls.outputs:
        got, wanted = simulated[buffer][cells], real[buffer][cells]
        got[ALONE] = scalars[buffer][cells[ALONE]]
        with np.errstate(all="ignore"):
            places = map(tuple, np.argwhere(~agree(one.name, got, wanted)))
            cases = [(calls.arguments(one, *at), got[at], wanted[at]) for at in places]
        if wrong := [case for case in cases if not is_left_open(one.name, case[0], case[2])]:
            yield "{}: {} gives {}, not {}".format(one, *wrong[0])


def batches(chosen, size=120):
    return [chosen[start : start + size] for start in range(0, len(chosen), size)]


@pytest.mark.parametrize("part", range(4))
def test_functions_agree_with_pocl(opencl, part):
    require("Portable Computing Language" in opencl.platform, "the default device is not PoCL's")
    chosen = [one for one in sample() if not one.has_halves]
    assert {one.name for one in chosen} >= {
        "remquo",
        "upsample",
        "smoothstep",
        "cross",
        "select",
        "shuffle2",
        "vload_half",
    }
    assert [line for batch in batches(chosen)[part::4] for line in differences(batch, opencl)] == []


def halves_unlike_floats(chosen):
    """PoCL has no halves to compare with. Each result must be that of the same call with floats, once rounded."""
    calls = Calls(chosen)
    in_halves = devices.execute(calls.plan, devices.SIMULATOR)
    (launch,) = calls.plan.launches
    text = re.sub(r"(\b|(?<=convert_))half(?=\d|\b|_rt)", "float", launch.source.text)
    buffers = [
        replace(b, dtype=TYPES["float"], data=b.data.astype("f4")) if b.dtype == TYPES["half"] else b
        for b in calls.plan.buffers
    ]
    widened = Plan(tuple(buffers), (replace(launch, source=replace(launch.source, text=text)),))
    in_floats = devices.execute(widened, devices.SIMULATOR)
    for one, buffer, cells in calls.outputs:
        with np.errstate(all="ignore"):
            got, wanted = in_halves[buffer][cells], in_floats[buffer][cells].astype(in_halves[buffer].dtype)
            if not (agree(one.name, got, wanted) | (abs(got - wanted) <= 2e-3 * abs(wanted))).all():
                yield str(one)


def test_functions_of_halves():
    halves = [one for one in sample() if one.has_halves]
    by_width = [one for one in halves if re.match(DEPENDS_ON_WIDTH, one.name)]
    devices.execute(Calls(by_width).plan, devices.SIMULATOR)
    assert list(halves_unlike_floats([one for one in halves if one not in by_width])) == []


def test_every_macro_of_the_specification_has_its_value(opencl):
    """Images, pipes and kernels that launch kernels are not simulated."""
    names = set(re.findall(r"^#define (\w+)[ (]", header("opencl-c-base.h"), re.MULTILINE))
    names = sorted(name for name in names if not re.match(r"cl_|__opencl|__half|CLK?_(?!\w+_MEM_FENCE)", name))
    traced("".join(f"#ifndef {name}\n#error {name} is missing\n#endif\n" for name in names))
    numbers = [name for name in names if name.isupper() and not re.search(r"^(HALF|ATOMIC|NULL|FP_ILOGBNAN)|_H$", name)]
    assert {"FLT_MAX_EXP", "FP_ILOGB0", "M_2_SQRTPI_F", "ULONG_MAX"} < set(numbers)
    rows = (f"out[{2 * k}] = {name}; out[{2 * k + 1}] = sizeof({name});" for k, name in enumerate(numbers))
    launch = Launch(
        Source("k.cl", f"kernel void k(global double *out) {{ {' '.join(rows)} }}", trusted=True),
        "k",
        (1,),
        (1,),
        ("out",),
    )
    plan = Plan((Buffer("out", TYPES["double"], 2 * len(numbers), is_output=True),), (launch,))
    real, simulated = (
        map(str, devices.execute(plan, one)["out"].reshape(-1, 2).tolist()) for one in (opencl, devices.SIMULATOR)
    )
    assert dict(zip(numbers, simulated, strict=True)) == dict(zip(numbers, real, strict=True))


FIXED = {
    "length((float2)(3e30f, 4e30f))": 5e30, "distance((float2)(0, 3e-30f), (float2)(4e-30f, 0))": 5e-30,
    "normalize((float2)(3e30f, 4e30f)).y": 0.8, "normalize((float2)(-INFINITY, 2)).x": -1.0, "normalize(NAN)": np.nan,
    "length((double3)(DBL_MAX, 3e300, 0)) / DBL_MAX": 1.0, "powr(-2.0f, 2.0f)": np.nan, "fdim(INFINITY, INFINITY)": 0.0,
    "sinpi(1.0f)": 0.0, "sinpi(-1.0f)": -0.0, "cospi(0.5f)": 0.0, "cospi(1.5f)": 0.0, "tanpi(1.0f)": -0.0,
    "tanpi(2.0f)": 0.0, "atanpi(-0.0)": -0.0, "tgamma(-1000.7f)": -0.0, "tan((float2)(1e-30f, 3e30f)).x": 1e-30,
    "fract(-0.0f, &whole)": -0.0, "fract(-INFINITY, &whole)": -0.0, "fract(-1e-30f, &whole)": 1 - 2**-24,
    "lgamma_r(-2.0f, &sign), sign": 0.0, "ilogb(0.0f) == FP_ILOGB0 && ilogb(NAN) == FP_ILOGBNAN": 1.0,
    "rootn(-27.0f, 3)": -3.0, "g ?: 7": 7.0, "(g + 2) ?: 7": 2.0, "*((global int *)0 ?: in)": 1.0, "M_PI_H": 3.140625,
    "HALF_MAX + 0.0f": 65504.0, "nextafter(1.0h, 2.0h) - 1": 2**-10, "isnormal(HALF_MIN / 2)": 0.0,
    "convert_half_rtp(2049)": 2050.0, "convert_half_rtz(1e9f)": 65504.0, "fract(-HALF_MIN, &small)": 1 - 2**-11,
    "select((half2)(1), (half2)(2), isless((half2)(1, 3), (half2)(2))).x": 2.0, "atomic_load(&count)": 3.0,
}  # fmt: skip


def test_values_that_the_specification_fixes():
    body = "float whole; int sign; half small; local atomic_int count; atomic_init(&count, ATOMIC_VAR_INIT(3));"
    body += "".join(f"out[{k}] = as_int((float)({text}));" for k, text in enumerate(FIXED))
    got = traced(body, 1, 1, "kernel_exec(1, int) void other(void) {}", outputs=len(FIXED)).value.view("f4")
    assert dict(zip(FIXED, map(str, got), strict=True)) == {text: str(np.float32(x)) for text, x in FIXED.items()}


def test_a_geometric_function_keeps_its_combinations():
    trace = traced("out[0] = length(convert_float4(vload4(0, in)) * 1e30f) / 1e30f;", 4, 4)
    assert trace.value[0] == 5 and trace.counts.useful_combines == 4 * (4 + 3)


if __name__ == "__main__":
    for batch in batches([one for one in declarations() if not one.has_halves]):
        for line in differences(batch, devices.select_device("opencl")):
            print(line, flush=True)
    for batch in batches([one for one in declarations() if one.has_halves]):
        devices.execute(Calls(batch).plan, devices.SIMULATOR)

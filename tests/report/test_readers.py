"""What a user reads: CUDA's words for a kernel in CUDA, and their own names as they wrote them."""

import json
import re
from dataclasses import replace

import pytest

import lab
from lab.classroom.marking import mark
from lab.dashboard.state.simulation import check_kernel
from lab.lessons.gallery import mistakes
from lab.lessons.own_kernel import OwnKernel
from lab.plan import Source
from lab.report import worded
from lab.report.vocabulary import CODE, NOUNS
from lab.translation import to_cuda
from lab.views.scene import picture
from tests.report.opencl_words import opencl_words


def sentences(value):
    """Those in any nesting of lists and dicts, without the keys and without source code."""
    if isinstance(value, dict):
        value = [part for key, part in value.items() if key not in ("code", "text")]
    if isinstance(value, list):
        return [sentence for part in value for sentence in sentences(part)]
    return [value] if isinstance(value, str) else []


def all_that_is_shown(report):
    drawn = json.loads(picture(report.trace).scene)
    return "\n".join([repr(report), *sentences(report.as_json()), *sentences(drawn)])


def in_cuda(kernel):
    if kernel.source.language == "cuda":
        return kernel
    return replace(kernel, source=Source("broken.cu", to_cuda(kernel.source.text)))


ONLY_IN_OPENCL = {
    *("early-return-before-barrier", "warp-width-assumed-32"),  # CUDA allows them.
    *("domain-ignored-by-reduction", "scan-operands-swapped", "sum-kept-in-half"),  # Their types do not translate.
    *("interleaved-index-on-row-major", "local-size-not-in-bytes", "second-pass-reads-input"),  # Local arguments.
    *("second-pass-wrong-count", "segment-flags-misalign-values"),
}
MISTAKES = {mistake.name: mistake for mistake in mistakes() if mistake.name not in ONLY_IN_OPENCL}


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_in_cuda_is_told_in_cudas_words(mistake):
    report = in_cuda(mistake.kernel).check()
    assert report.findings[0].kind in mistake.kinds
    assert opencl_words(all_that_is_shown(report)) == []


def test_a_lesson_in_cuda_has_cudas_words():
    for strategy in lab.list_strategies():
        assert opencl_words(worded(strategy.lesson.see + strategy.lesson.try_next, "cuda")) == []


# Each word that can be a name in CUDA. A file's name can hold the others too.
NAMES = sorted({*re.findall(r"\b[a-z]\w+", " ".join([*NOUNS, *CODE]))} - {"private", "constant"} | {"Group", "groups"})
FILE = " ".join(NOUNS)[:200]
RACE = """
__global__ void {kernel}(const int *{input}, int *{output}, int n) {{
    __shared__ int {shared}, {same};
    int {variable};
    {same} = 1;
    if (threadIdx.x < n) {shared} = {input}[threadIdx.x];
    {output}[threadIdx.x] = {shared} + {same};
    if ({variable}) {output}[threadIdx.x] = 0;
}}
"""
ROLES = ("kernel", "input", "output", "shared", "same", "variable")


def shown_in_the_page(names, file):
    source = Source(f"{file}.cu", RACE.format(**names))
    return all_that_is_shown(check_kernel(OwnKernel(source, task=(("n", 8), ("group_size", 8)))))


@pytest.fixture(scope="module")
def with_plain_names():
    shown = shown_in_the_page({role: f"zz{role}zz" for role in ROLES}, "zzfilezz")
    assert all(f"zz{role}zz" in shown for role in (*ROLES, "file"))
    assert "writes zzsharedzz, which thread" in shown
    return shown


@pytest.mark.parametrize("turn", range(len(NAMES)), ids=NAMES)
def test_a_users_names_stay_as_they_are(with_plain_names, turn):
    """Over all turns, each word is a kernel, a buffer and a variable. Nothing but the names may differ."""
    names = {role: NAMES[(turn + k) % len(NAMES)] for k, role in enumerate(ROLES)}
    expected = re.sub(r"zz(\w+?)zz", lambda found: names.get(found[1], FILE), with_plain_names)
    assert shown_in_the_page(names, FILE) == expected


def test_a_mark_keeps_a_users_name_and_has_cudas_words():
    kernel = """#define BLOCK_SIZE 128
    __global__ void block_sums(const int *in, int *partials, int n) { __shared__ int group; group = threadIdx.x; }"""
    marked = mark("any-length-sum", kernel)
    assert "writes group, which thread" in repr(marked)
    assert set(opencl_words(repr(marked))) == {"group"}
    assert "writes block" not in repr(marked)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("kernel void k(global int *a) { a[0] = BLOCK_SIZE; }", "put `#define BLOCK_SIZE NUMBER` above the kernel"),
        ('#include "mine.h"\nkernel void k(global int *a) { a[0] = 1; }', "Paste its text in place of the #include."),
        ("int f(int); kernel void k(global int *a) { a[0] = f(1); }", "paste that definition above the kernel."),
        ('#include "mine.h"\n__global__ void k(int *a) { a[0] = mine; }', "or define the name with #define."),
        ('#include "mine.h"\n__global__ void k(int *a) { a[0] = 1; }', "paste its text in place of the #include."),
    ],
)
def test_the_compilers_advice_in_the_page_names_no_option(source, advice):
    assert advice in repr(check_kernel(OwnKernel(Source("k.cl", source))))

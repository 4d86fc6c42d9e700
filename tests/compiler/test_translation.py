"""The lab checks the program that a compiler would build, and keeps what the source says of it."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lab
from lab import limits
from lab.compiler import cache, clang, compile_kernel
from lab.plan import Source
from lab.simulator import SourceError
from lab.simulator.recording import number
from tests.kernels import TREE, kernel, summary, traced

FILES = Path(__file__).with_name("files")


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("if-true.cu", "total", [("race", 5)]),
        ("ternary-race.cu", "total", [("race", 7)]),
        ("crtp.cu", "total", []),
        ("variable-template.cu", None, []),
    ],
)
def test_files_that_a_front_end_of_our_own_misread(name, task, expected):
    assert summary(lab.check(FILES / name, task, n=256))[:1] == expected


def test_the_words_of_cpp_work_in_a_condition_of_the_preprocessor():
    text = "#if 1 and not 0\n__global__ void k(int *out) { out[threadIdx.x] = 1; }\n#endif\n"
    assert lab.check(text).findings == []


def test_pragma_pack_lays_a_struct_out():
    before = "#pragma pack(1)\ntypedef struct { char tag; int value; } Tight;\n"
    trace = traced("out[g] = sizeof(Tight) + ((global const Tight *)in)[5].value;", before=before)
    assert trace.findings == [] and trace.value[0] == 5 + np.arange(1, 9, dtype="i4").view("u1")[26:30].view("i4")[0]


def test_a_file_in_utf_16_is_told_so(tmp_path):
    (tmp_path / "k.cl").write_text(TREE, encoding="utf-16")
    assert "is not UTF-8" in lab.check(tmp_path / "k.cl").findings[0].message


def test_a_line_directive_does_not_move_a_finding():
    assert summary(traced('#line 70 "other.cl"\nout[0] = l;')) == [("race", 3)]


@pytest.mark.parametrize("store", ["((local int4 *)s)[0][l] = l;", "if (l) ((local int4 *)s)->y = 1; else s[0] = 2;"])
def test_a_store_to_one_component_touches_no_other(store):
    trace = traced(f"if (l < 2) {{ {store} }} out[g] = 0;", 4, 4)
    assert (trace.findings, trace.counts.local_reads, trace.counts.local_writes) == ([], 0, 2)


def test_a_read_of_one_component_touches_no_other():
    assert (
        traced("out[g] = ((global const int4 *)in)[1].z + ((global const int4 *)in)[0][l % 4];").counts.global_reads
        == 16
    )


@pytest.mark.parametrize("words", ["inline", "static inline", "extern inline", "__attribute__((always_inline))"])
def test_an_inline_function_needs_no_second_definition(words):
    assert traced("out[g] = next(in[g]);", before=f"{words} int next(int x) {{ return x + 1; }} ").value[0] == 2


def test_a_condition_may_itself_be_a_choice():
    trace = traced("int a = 7, b = l & 1, c = l & 2; out[g] = (l < 4 ? b : c) ? a : n;")
    assert trace.value.tolist() == [8, 7, 8, 7, 8, 8, 7, 7]


def test_long_long_has_128_bits_in_opencl():
    assert traced("out[g] = (in[g] * 0x100000000ULL * 0x100000000ULL >> 64) + (-in[g] < 0LL);").value[2] == 4


def test_variables_keep_their_names_and_signs():
    before = "typedef struct { uchar small; long big; } P;\nuint twice(uint x) { uint y = 2 * x; return y; }\n"
    run = traced(
        "uint u = -in[g]; P p = {u, -1}; char c = u; out[g] = twice(u) + p.small + c;", before=before
    ).recording
    rows = run.variables[run.variables["item"] == 0]
    seen = {run.names[row["name"]]: number(row["bits"], row["type"]) for row in rows if row["type"] != ord("P")}
    expected = {"u": 2**32 - 1, "p.small": 255, "p.big": -1, "c": -1, "twice:y": 2**32 - 2}
    assert {name: seen[name] for name in expected} == expected


@pytest.mark.parametrize("larger", ["std::max(m, in[k])", "most(m, in[k])", "less(m, in[k]) ? in[k] : m"])
def test_a_maximum_through_references_or_a_helper_is_one_combination(larger):
    text = f"""#include <algorithm>
        __device__ const int &most(const int &a, const int &b) {{ return a < b ? b : a; }}
        __device__ bool less(int a, int b) {{ return a < b; }}
        __global__ void k(const int *in, int *out, int n) {{
            int m = in[0];
            for (int k = 1; k < n; k++) m = {larger};
            *out = m;
        }}"""
    report = lab.check(text, "total", op="max", n=9, group_size=1, groups=1)
    assert report.findings == [] and report.trace.counts.useful_combines == 8


def test_a_kernel_is_plain_data():
    long = compile_kernel(Source("k.cl", kernel("if (l > n) out[g]++;\n" * 1500)), "k")
    listed = str(long)
    assert "compute + (" in listed and "query local_id" in listed
    assert str(pickle.loads(pickle.dumps(long))) == listed


def compiles_without_clang(text):
    script = (
        "from lab.compiler import clang, compile_kernel; from lab.plan import Source; clang.run = None;"
        f"compile_kernel(Source('k.cl', {text!r}), 'tree')"
    )
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_second_process_takes_a_kernel_from_the_cache_unless_others_could_write_there(tmp_path, monkeypatch):
    monkeypatch.setenv("REDUCTION_LAB_CACHE", str(tmp_path))
    text = f"{TREE}// {tmp_path}"
    compile_kernel(Source("k.cl", text), "tree")
    assert compiles_without_clang(text) and not compiles_without_clang(f"{text} ")
    if os.name == "posix":
        cache.folder().chmod(0o777)
        assert not compiles_without_clang(text)


def test_a_cache_that_is_damaged_or_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    monkeypatch.setenv("REDUCTION_LAB_CACHE", str(tmp_path))
    source = Source("k.cl", f"{TREE}// {tmp_path}")
    listed = str(compile_kernel(source, "tree"))
    for path in cache.folder().iterdir():
        path.write_bytes(path.read_bytes()[:50])
    for home in (tmp_path, next(cache.folder().iterdir())):
        monkeypatch.setenv("REDUCTION_LAB_CACHE", str(home))
        compile_kernel.cache_clear()
        assert str(compile_kernel(source, "tree")) == listed


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps another process")
@pytest.mark.parametrize(("limit", "value", "words"), [("SECONDS", 1, "1 seconds"), ("COMPILER_BYTES", 2**29, "GiB")])
def test_clang_is_held_to_the_limits(monkeypatch, limit, value, words):
    monkeypatch.setattr(limits, limit, value)
    doubling = "#define A0 1\n" + "".join(f"#define A{k + 1} A{k} + A{k}\n" for k in range(40))
    use = "#if A40\n#endif\n" if limit == "SECONDS" else "#define F(x) x\nF(A40)\n"
    with pytest.raises(SourceError, match=words) as raised:
        compile_kernel(Source("k.cl", doubling + use + TREE), "tree")
    assert raised.value.kind == "step-limit"


def test_clang_cannot_tell_that_another_file_exists(tmp_path):
    (tmp_path / "secret.h").touch()
    for path in (tmp_path / "secret.h", clang.folder() / "lib/include/stddef.h"):
        text = f'#if __has_include("{path.as_posix()}")\n#error it can\n#endif\n{TREE}'
        assert compile_kernel(Source("k.cl", text), "tree").name == "tree"

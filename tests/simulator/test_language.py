"""Versions of OpenCL C, `half`, the compiler's warnings, and faults of the lab's own."""

import numpy as np
import pytest

import lab
from lab import devices
from lab.cli import main
from lab.compiler import compile_kernel
from lab.compiler.translator import values
from lab.plan import Source
from tests.kernels import TREE, changed, kernel, summary, traced

FEATURE = "__opencl_c_work_group_collective_functions"


def check(text, **options):
    return lab.check(text, "partials", n=16, group_size=8, **options)


@pytest.mark.parametrize(("std", "version"), [(None, 300), ("1.2", 120), ("cl2.0", 200)])
def test_macros_tell_of_one_version(std, version):
    guard = f"#if __OPENCL_C_VERSION__ != {version} || defined({FEATURE}) != {int(version == 300)}\n#error no\n#endif\n"
    assert check(guard + TREE, std=std).ok


def test_built_ins_follow_the_version():
    text = kernel("int sum = work_group_reduce_add(in[g]); if (l == 0) out[get_group_id(0)] = sum;")
    assert check(text).ok and check(text, std="CL2.0").ok
    assert summary(check(text, std="CL1.2")) == [("compile-error", 2)]


def test_version_2_has_generic_pointers_and_refuses_global_variables():
    text = "void add(int *to, int x) { *to += x; }\n" + changed(TREE, ("s[l] += s[l + h]", "add(s + l, s[l + h])"))
    assert check(text, std="CL2.0").ok
    text = kernel("out[0] = count++;", "global int count = 0; ")
    assert summary(check(text, std="CL2.0")) == [("unsupported", 2)]


def test_the_command_takes_a_version_and_undefines_a_macro(tmp_path, capsys):
    path = tmp_path / "tree.cl"
    path.write_text(f"#ifdef {FEATURE}\n#error defined\n#endif\n{TREE}")
    command = ["check", str(path), "--task", "partials", "--n", "64"]
    options = [[], ["-U", FEATURE], ["--std", "CL1.2"], ["--std", "CL4"], ["-U", "a b"]]
    assert [main(command + more) for more in options] == [1, 0, 0, 2, 2]
    assert "CL1.2, CL2.0, CL3.0" in capsys.readouterr().err


def test_a_missing_header_mentions_the_option():
    assert " -I " in check(f"#include <mine.h>\n{TREE}").findings[0].message
    assert "Did you mean operator.h?" in check(f"#include <operators.h>\n{TREE}").findings[0].message


def test_a_warning_is_one_note_with_its_lines():
    text = "#define AT(i) ((i) + ((i) >> 5 + (i) >> 10))\n" + TREE.replace("s[l]", "s[AT(l)]")
    report = check(text)
    assert report.ok
    (note,) = report.notes
    assert note.startswith("On lines 5 and 9, the compiler warns: operator '>>' has lower precedence than '+'")


def test_right_code_and_other_kernels_cause_no_warning():
    macros = "#define SAME(a, b) ((a) == (b))\n#define SIZE 8\n"
    macros += "kernel void other(global int *p) { if (p[0] = 1) p[1] = 0; }\n"
    text = changed(TREE, ("if (l == 0)", "int unused; n; if (SAME(l, 0)) if (SIZE && l < 1 || l > 99 && l != l)"))
    assert check(macros + text, kernel="tree").notes == []


def test_half_rounds_after_each_operation():
    trace = traced(
        "half2 h = (half2)(2046.0h, HALF_MAX); h.x += (half)in[g]; out[g] = fmin(h.x, h.y) + as_ushort(0.0h);"
    )
    np.testing.assert_array_equal(trace.value, np.float16(2046) + np.arange(1, 9, dtype=np.float16))


def test_a_fault_of_the_lab_is_no_finding(monkeypatch):
    monkeypatch.setitem(values.TRANSLATIONS, "add", int)
    with pytest.raises(lab.LabError, match=r"line 8 of k\.cl, with TypeError.* not in the kernel") as raised:
        compile_kernel(Source("k.cl", TREE + "// Not in the cache."), "tree")
    assert not isinstance(raised.value, lab.simulator.SourceError)


def test_files_that_the_host_joins(tmp_path, capsys, opencl):
    common, own = tmp_path / "common.opencl", tmp_path / "tree.opencl"
    common.write_text('// Included by the host.\nR"(\n#define ADD(a, b) a += b\n)"\n// The end.\n')
    own.write_text('R"cl(' + changed(TREE, ("s[l] += s[l + h]", "ADD(s[l], s[l + h])"), ("h > 0", "h > 1")) + ')cl"\n')
    assert main(["check", str(own), "--include", str(common), "--task", "partials", "--n", "64"]) == 1
    assert capsys.readouterr().out.startswith("missed-input, line 6")
    plan = check([common, own]).trace.plan
    np.testing.assert_array_equal(*(devices.execute(plan, device)["out"] for device in (opencl, devices.SIMULATOR)))
    with pytest.raises(lab.LabError, match="same name"):
        check([own, own])

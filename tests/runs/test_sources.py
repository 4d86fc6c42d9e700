"""Which headers a source brings with it."""

import numpy as np
import pytest

from lab import devices
from lab.plan import Buffer, Launch, Plan, Source
from lab.program.errors import SourceError
from lab.runs.sources import load_source

KERNELS = {"k.cl": "kernel void k(global int *out) { *out = N; }", "k.cu": "__global__ void k(int *out) { *out = N; }"}
HEADERS = {
    "mine.h": "#define N 7",
    "sub/outer.h": '#define INNER "inner.h"\n#include INNER',
    "sub/inner.h": "#define N 8",
    "data.bin": "\0\0",
}
HAS = '#if __has_include("{}")\n#define N 1\n#else\n#define N 0\n#endif'


def loaded(folder, head, name="k.cl", defines=None):
    (folder / "own/sub").mkdir(parents=True)
    (folder / "secret.h").write_text("#define N 9")
    for file, text in (HEADERS | {name: f"{head}\n{KERNELS[name]}"}).items():
        (folder / "own" / file).write_text(text)
    return load_source(folder / "own" / name, defines)


def value(source, device=devices.SIMULATOR):
    plan = Plan((Buffer("out", np.dtype("i4"), 1, is_output=True),), (Launch(source, "k", (1,), (1,), ("out",)),))
    return devices.execute(plan, device)["out"][0]


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("head", "defines", "expected"), [
    ('#define DATA "data.bin"\n#define F "mine.h"\n#include F\n#ifndef N\n#error no N\n#endif', None, 7),
    ("#include F", {"F": "<mine.h>"}, 7),
    ("#define TEXT(x) #x\n#define FILE(x) TEXT(x.h)\n#include FILE(WHICH)", {"WHICH": "sub/outer"}, 8),
    ("#if __has_include(F)\n#include F\n#else\n#define N 0\n#endif", {"F": '"mine.h"'}, 7),
    (HAS.format("mine.h"), None, 1),
    (HAS.format("../secret.h"), None, 0),
])  # fmt: skip
def test_a_header_is_found_however_it_is_named(tmp_path, name, head, defines, expected):
    assert value(loaded(tmp_path, head, name, defines)) == expected


def test_a_driver_has_the_same_headers(tmp_path, opencl):
    assert value(loaded(tmp_path, HAS.format("mine.h")), opencl) == 1


def test_a_macro_reaches_no_further_than_a_name(tmp_path, monkeypatch):
    with pytest.raises(SourceError, match="cannot be included"):
        value(loaded(tmp_path, '#define F "../secret.h"\n#include F'))
    monkeypatch.chdir(tmp_path / "own")
    text = f'#define F "mine.h"\n#include F\n{KERNELS["k.cl"]}'
    for without_folder in (load_source(text), Source("k.cl", text)):
        with pytest.raises(SourceError, match="cannot be included"):
            value(without_folder)

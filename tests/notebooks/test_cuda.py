"""`%%cuda` and its relatives, in a real kernel."""

import os
import signal
import time

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from lab.errors import LabError
from lab.notebook.cuda import CudaMagics, CudaRun
from tests.notebooks.running import text_of

HELLO = """#include <stdio.h>
#include "beside.h"
__global__ void hello() { printf("thread %u of %d\\n", threadIdx.x, COUNT); }
int main() {
    hello<<<1, COUNT>>>();
    cudaDeviceSynchronize();
    fprintf(stderr, "%s\\n", WORD);
    hello<<<1, 2000>>>();
}"""
CELLS = [
    "%load_ext lab",
    f'%%cuda -p --profiler nsys -a "--stats=true" -c "-DCOUNT=2 -arch=sm_75" --keep run\n{HELLO}',
    "run.report.findings[0].line",
    '%%cuda_group_save -n "twice.h" -g shared\nint twice(int);',
    '%%cuda_group_save --name twice.cu --group "one"\nint twice(int x) { return 2 * x; }',
    '%%cuda_group_save -n m.cu -g one\n#include <cstdio>\n#include "twice.h"\nint main() { printf("%d", twice(21)); }',
    '%cuda_group_run --group "one" --compiler-args "-O3"',
]


def test_cells_of_nvcc4jupyter_run_as_they_are(tmp_path):
    (tmp_path / "beside.h").write_text('#define WORD "done"')
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text) for text in CELLS])
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    _, hello, line, *_, group = notebook.cells
    assert "thread 0 of 2\nthread 1 of 2\ndone\n" in text_of(hello)
    assert "Estimate for the" in text_of(hello) and "left out `-arch=sm_75`" in text_of(hello)
    assert hello.source.split("\n")[int(text_of(line)) - 1].strip() == "hello<<<1, 2000>>>();"
    assert "<iframe" in hello.outputs[-2].data["text/html"] and "launch 1" in hello.outputs[-1].data["image/svg+xml"]
    assert "42" in group.outputs[0].text + group.outputs[1].get("text", "")


def test_an_interrupt_ends_the_program_and_keeps_what_it_printed(tmp_path):
    manager, client = start_new_kernel(cwd=tmp_path)
    printed = []

    def hear(message):
        printed.append(message["content"].get("text", ""))
        if "running as" in printed[-1]:
            time.sleep(0.2)
            os.kill(manager.provisioner.pid, signal.SIGINT)  # Jupyter's own interrupt reaches the program too.

    try:
        client.execute_interactive("%load_ext lab", output_hook=bool, timeout=300)
        endless = '#include <cstdio>\n#include <unistd.h>\nint main() { printf("running as %d\\n", getpid()); for (;;) sleep(1); }'  # noqa: E501
        reply = client.execute_interactive(f"%%cuda\n{endless}", output_hook=hear, timeout=600)
        assert reply["content"]["ename"] == "KeyboardInterrupt" and "was interrupted" in "".join(printed)
        with pytest.raises(ProcessLookupError):
            os.kill(int("".join(printed).partition("running as")[2].split()[0]), 0)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("magic", "arguments", "words"),
    [
        ("cuda", ["--fast", ""], "unrecognized arguments: --fast"),
        ("cuda", ['-c "-DN', ""], "no closing quotation"),
        ("cuda", ["--keep 1", ""], "name of a Python variable"),
        ("cuda", ["--gpu Z9", ""], "Z9"),
        ("cuda_group_save", ["-n ../up.cu -g one", ""], "no name for a source file"),
        ("cuda_group_run", ["-g deleted"], "has no source file"),
    ],
)
def test_a_wrong_line_gets_a_sentence(magic, arguments, words):
    magics = CudaMagics({}, str)
    magics.cuda_group_save("-n main.cu -g deleted", "int main() {}")
    magics.cuda_group_delete("-g deleted")
    with pytest.raises(LabError, match=words):
        getattr(magics, magic)(*arguments)


def test_a_change_names_one_place():
    with pytest.raises(LabError, match="is there 2 times"):
        CudaRun({"cell.cu": "int a, a;"}).changed("a", "b")

"""What the timeline of a program shows. tests/browser/test_programs.py clicks through it."""

import gzip
import json
from base64 import b64decode
from xml.etree import ElementTree

from bs4 import BeautifulSoup

from lab import limits
from lab.cli import main
from lab.lessons.programs import host_mistakes
from lab.notebook import run_cuda
from lab.timeline.still import still

TREE = """__global__ void tree(const int *x, int *out) {
    __shared__ int s[256];
    s[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) s[threadIdx.x] += s[threadIdx.x + half];
    }
    if (threadIdx.x == 0) out[PLACE] = s[0];
}
int h[N];
int main() {
    int *x, *out;
    cudaMalloc(&x, sizeof h), h[7 * 256] = 1;
    cudaMalloc(&out, sizeof h);
    cudaMemcpy(x, h, sizeof h, cudaMemcpyHostToDevice);
    tree<<<N / 256, 256>>>(x, out);
    cudaMemcpy(h, out, 4, cudaMemcpyDeviceToHost);
}"""


def steps_of(page):
    """By line, the last step that has it."""
    sections = BeautifulSoup(page, "html.parser").select("section")
    return {int(section.select_one(".tl-place").text): section for section in sections}


def drawn(step):
    return json.loads(gzip.decompress(b64decode(step.select_one(".tl-open")["data-run"])))


def test_the_command_writes_each_step_with_its_bytes_its_estimate_and_its_remarks(tmp_path):
    (path := tmp_path / "sum.cu").write_text(host_mistakes()[0].broken)
    assert main(["watch", "--gpu", "A100", "--html", str(tmp_path / "sum.html"), str(path)]) == 1
    steps = steps_of((tmp_path / "sum.html").read_text())
    assert list(steps) == [32, 33, 34, 36, 37, 44, 45]
    assert steps[34].code.text == "cudaMemcpy(d_a, h_a, N, cudaMemcpyHostToDevice);"
    assert "writes bytes 0–4,095 of d_a (16,384 bytes)" in steps[34].text
    assert "Its count is in bytes" in steps[34].select_one(".tl-finding").text
    assert "reads all 16,384 bytes of d_a" in steps[36].text and "bound by" in steps[36].text
    assert "element 15 is garbage" in steps[37].select_one(".tl-holding").text
    widths = [float(steps[line].select_one("g rect")["width"].rstrip("%")) for line in (34, 36)]
    assert 4 * widths[0] == widths[1]
    opened = drawn(steps[36])
    assert opened["pages"][0]["fault"]["lines"] == [11] and 1024 <= opened["item"] < 1280


def test_a_large_launch_shows_the_blocks_at_fault_and_says_so():
    run = run_cuda("#define N 65536\n#define PLACE blockIdx.x == 200 ? 7 : blockIdx.x\n" + TREE)
    launch = steps_of(run.page)[18]
    assert "only blocks 7 and 200 of 256 ran again" in launch.select_one(".note").text
    (page,) = drawn(launch)["pages"]
    assert {access["item"] for access in page["fault"]["accesses"]} == {7 * 256, 200 * 256}
    assert page["launches"][0]["sample"] == [7, 200] and page["launches"][0]["rows"][0]["busy"] == 512


def test_a_sample_of_a_right_launch_shows_no_fault():
    run = run_cuda("#define N 65536\n#define PLACE blockIdx.x\n" + TREE)
    (page,) = drawn(steps_of(run.page)[18])["pages"]
    assert page["fault"] is None and page["network"]["title"].startswith("Tree of the sample")
    assert "unread" not in page["network"]["title"]


def test_a_long_launch_is_cut_short_and_that_is_no_fault():
    run = run_cuda(
        "__global__ void count(int *out) { int sum = 0; for (int i = 0; i < 9000; i++) sum += i; *out = sum; }\n"
        "int main() { int *out, sum; cudaMalloc(&out, 4);\ncount<<<1, 1>>>(out);\n"
        "cudaMemcpy(&sum, out, 4, cudaMemcpyDeviceToHost); }"
    )
    launch = steps_of(run.page)[3]
    assert run.report.ok and "the picture ends after" in launch.select_one(".note").text
    assert all(page["isCut"] and page["fault"] is None for page in drawn(launch)["pages"])


def test_a_long_loop_is_folded_but_for_its_ends_and_its_fault():
    run = run_cuda(
        "__global__ void set(int *x, int i) { x[i == 70 ? 100 : i] = i; }\n"
        "int main() { int *x; cudaStream_t stream; cudaStreamCreate(&stream);\n"
        "for (int i = 0; i < 100; i++) {\ncudaMalloc(&x, 400);\nset<<<1, 1, 0, stream>>>(x, i);\ncudaFree(x); } }"
    )
    page = BeautifulSoup(run.page, "html.parser")
    outside = [int(own.text.split()[1][:-1]) for own in page.select(".tl-open") if not own.find_parent("details")]
    assert outside == [*range(1, 11), 71, 99, 100]
    assert len(page.select(".tl-open")) == limits.TIMELINE_LAUNCHES and len(page.select(".tl-launch")) == 100
    assert "stream 1" in page.select(".tl-launch")[50].text and "Not drawn" in page.select(".tl-launch")[50].text
    assert len(page.select(".tl-head text")) == 1, "a freed allocation's lane is used again"


def test_a_users_text_stays_text_and_a_line_without_a_step_gets_its_finding():
    comment = "// </script><img src=x onerror=alert(1)> \x1b & ]]>"
    run = run_cuda(
        f"__global__ void set(int *x) {{ *x = 1; }} {comment}\n"
        f"int main() {{ int *x; cudaMalloc(&x, 4);\nset<<<1, 1>>>(x); {comment}\nreturn *x; {comment}\n}}"
    )
    steps = steps_of(run.page)
    assert "<img" not in run.page and steps[3].code.text.endswith(comment) and steps[4].select(".tl-finding")
    assert "<img" not in str(drawn(steps[3])["pages"][0]["launches"][0]["files"])
    assert "<img src=x" in "".join(ElementTree.fromstring(still(run.report)).itertext())


def test_a_program_that_is_not_built_shows_its_error_at_its_line():
    page = run_cuda("int main() {\n    return missing;\n}").page
    assert "could not be built" in page and "undeclared identifier" in steps_of(page)[2].text

"""A whole CUDA program's timeline: as a file, and in the page."""

from playwright.sync_api import expect

from lab.lessons.programs import host_mistakes
from lab.notebook import run_cuda
from tests.browser.driving import Visitors, open_tab, press, serving, settled, type_code

SHORT_COPY = host_mistakes()[0].broken
TWO_LAUNCHES = """__global__ void set(int *x) { x[threadIdx.x] = 1; }
__global__ void add(int *x) {
    x[0] += x[threadIdx.x];
}
int main() {
    int *x;
    cudaMalloc(&x, 32);
    set<<<1, 8>>>(x);
    add<<<2048, 8>>>(x);
}"""


def test_the_keys_alone_open_a_launch_at_its_finding_and_step_through_it(browser, tmp_path):
    (file := tmp_path / "timeline.html").write_text(run_cuda(TWO_LAUNCHES).page, "utf-8")
    page, heard = browser.new_page(), []
    page.on("pageerror", heard.append)
    page.on("request", lambda request: heard.append(request.url))
    page.goto(file.as_uri())
    stepper = page.locator(".tl-stage .stepper")
    for key, step in (
        ("ArrowDown", None),
        ("Enter", "end"),
        ("ArrowDown", None),
        ("Enter", "0"),
        ("ArrowRight", "end"),
    ):
        page.keyboard.press(key)
        if step:
            expect(stepper).to_have_attribute("data-step", step)
    expect(page.locator(".tl-stage:visible")).to_contain_text("of 2,048 ran again")
    expect(stepper.locator(".fault")).to_contain_text("race, line 3")
    page.keyboard.press("Enter")
    expect(stepper).to_be_hidden()
    page.close()
    assert heard == [file.as_uri()]


SLOW_EDITOR = """() => {
  const { prototype } = Bokeh.require("base").default_resolver.get("panel.models.ace.AcePlot").prototype.default_view
  const { lazy_initialize } = prototype
  prototype.lazy_initialize = async function () {
    await lazy_initialize.call(this)
    while (!window.mayGoOn) await new Promise(requestAnimationFrame)
  }
}"""


def test_a_verdict_that_comes_while_its_page_is_being_built_is_shown_with_the_lines_at_fault(visit):
    page = visit("tab=Correctness&section=Whole+programs&programs.revealed=yes")
    expect(page.locator(".lab-diagnosis")).to_contain_text("uninitialised-read")
    page.evaluate(SLOW_EDITOR)
    press(page, "Mend it yourself")
    settled(page, "program.cu")
    page.evaluate("window.mayGoOn = true")
    expect(page.locator(".lab-body")).to_contain_text("uninitialised-read, line 34")
    open_tab(page, "Work")
    expect(page.locator(".listing .faulty")).to_contain_text(["a[gid]", "cudaMemcpy"])
    expect(page.locator("figure.variables")).to_contain_text("gid = 0")


def test_a_remark_has_a_phones_whole_width(browser):
    page = browser.new_page(viewport={"width": 390, "height": 844}, is_mobile=True)
    page.set_content(run_cuda(SHORT_COPY).page)
    assert page.locator(".tl-remark").first.bounding_box()["width"] > 350
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()


def test_the_owner_runs_a_pasted_program_and_a_stranger_does_not(browser):
    with serving(("lab", "serve", "--no-browser")) as server:
        visitors = Visitors(browser, server.url)
        for address, is_owner in ((f"{server.url}?token=guess", False), (server.printed_address(), True)):
            page = visitors.blank_page((1366, 768))
            page.goto(f"{address}&tab=Edit&section=A kernel of your own")
            expect(page.locator(".lab-own-kernel")).to_be_visible()
            expect(page.get_by_role("button", name="Run the program")).to_be_hidden()
            type_code(page, SHORT_COPY)
            press(page, "Run the program")
            if not is_owner:
                expect(page.locator(".lab-program-status")).to_contain_text("only whoever started this server")
        expect(page.locator(".lab-program")).to_contain_text("sum = ", timeout=300_000)
        timeline = page.frame_locator(".lab-program iframe")
        timeline.get_by_role("button", name="launch 1").click()
        expect(timeline.locator(".fault")).to_contain_text("uninitialised-read, line 11")
        visitors.close()
        assert (visitors.faults, server.tracebacks()) == ([], [])

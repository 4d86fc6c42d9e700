"""What a visitor's code may do, what visitors share, and servers that are started in other ways."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

from bokeh.util.token import generate_jwt_token, generate_session_id
from playwright.sync_api import expect

from lab.plan import kernel_text
from tests.benchmarks.wire import Visitor
from tests.browser.driving import (
    PANEL_SERVE,
    choose,
    control,
    headline,
    open_tab,
    press,
    serving,
    settled,
    type_code,
)
from tests.kernels import changed

TREE = kernel_text("reduce/tree.cl")
DOUBLED = changed(TREE, ("= scratch[0];", "= 2 * scratch[0];"))
ENDLESS = changed(
    TREE, ("    if (lid == 0)\n", "    for (ulong k = 1; k; k++) scratch[lid] += k;\n    if (lid == 0)\n")
)
HOLD = """
from lab.dashboard.state import simulation

def held(job, *args, isolated=simulation.isolated):
    import os, time

    try:
        return isolated(job, *args)
    finally:
        while "k++" in str(args) and not os.path.exists({gate!r}):
            time.sleep(0.05)

simulation.isolated = held
"""
"""Makes the wait for the loop last until the test ends it, however fast the machine is."""


def run(page, text):
    type_code(page, text)
    press(page, "Run")


def answer_of_device(page):
    press(page, "Run on this device")
    return page.locator(".lab-device-answer")


def test_visitors_share_nothing_and_an_endless_loop_stalls_nobody_else(visit, tmp_path):
    (tmp_path / "hold.py").write_text(HOLD.format(gate=str(tmp_path / "gate")))
    with serving((*PANEL_SERVE, "--setup", str(tmp_path / "hold.py"))) as server:
        looper, other = visit("tab=Edit&shape=16384", url=server.url), visit("tab=Edit", url=server.url)
        run(looper, ENDLESS)
        expect(looper.locator(".lab-result")).to_contain_text("simulating")
        choose(other, "shape", 7)
        expect(headline(other)).to_contain_text(re.compile("sum of 7 .*pass"))
        assert "simulating" in looper.locator(".lab-result").inner_text()

        (tmp_path / "gate").touch()
        expect(looper.locator(".lab-finding").first).to_contain_text("step-limit")
        expect(control(looper, "shape")).to_have_value("16384")
        expect(headline(other)).not_to_contain_text("edited")
        expect(other.locator(".ace_content")).not_to_contain_text("k++")
        looper.close()
        other.close()
        assert server.tracebacks() == []


def test_a_bare_server_reads_none_of_its_files_and_runs_nothing_of_a_visitor_natively(visit, opencl, tmp_path):
    (secret := tmp_path / "secret.h").write_text("#error the password is swordfish\n")
    page = visit("tab=Edit")
    run(page, f'#include "{secret}"\n{TREE}')
    expect(page.locator(".lab-finding")).to_contain_text("compile-error, line 1")
    expect(page.locator(".lab-finding")).not_to_contain_text("swordfish")

    run(page, DOUBLED)
    expect(headline(page)).to_contain_text("182")
    expect(answer_of_device(page)).to_contain_text("simulator only")


def test_a_page_that_outlived_its_session_still_asks_no_other_host(server):
    async def style_sheets():
        await (visitor := Visitor()).connect(f"{server.url}lab", generate_jwt_token(generate_session_id()))
        visitor.close()
        return [model["url"] for model in visitor.models.values() if "url" in model]

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop.
        addresses = thread.submit(asyncio.run, style_sheets()).result()
    assert addresses and not [address for address in addresses if "//" in address]


def test_with_no_driver_all_but_the_timings_works_and_the_page_says_how_to_get_one(visit, tmp_path):
    with serving(OCL_ICD_VENDORS=str(tmp_path)) as server:
        page = visit("strategy=shuffle", url=server.url)
        settled(page, "shuffle")
        expect(control(page, "device").locator("option")).to_have_text(["simulator"])
        page.get_by_text("How to get a driver").click()
        expect(page.get_by_text("conda install -c conda-forge pocl").first).to_be_visible()
        expect(answer_of_device(page)).to_contain_text("pass")
        open_tab(page, "Correctness")
        expect(page.locator(".lab-verdicts tr", has_text="naive")).to_contain_text("pass")
        page.close()
        assert server.tracebacks() == []

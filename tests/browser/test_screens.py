"""Any screen, the keyboard alone, and axe's rules of accessibility."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import control, eventually, open_tab, press

PHONE, LAPTOP = (390, 844), (1024, 768)
LANDMARKS = {
    ("Work",): ".lesson",
    ("Memory",): ".lab-memory-words",
    ("Memory", "Layouts side by side"): ".lab-layouts canvas",
    ("Counts",): ".lab-counts table",
    ("Counts", "Line by line"): ".by-line",
    ("Counts", "Scan networks compared"): ".lab-body canvas",
    ("Edit",): ".ace_content",
    ("Data",): ".lab-input table",
    ("Correctness",): ".lab-verdicts",
    ("Correctness", "Awkward cases"): ".matrix",
    ("Correctness", "Rounding"): ".lab-body canvas",
    ("Correctness", "Gallery of mistakes"): ".lab-mistake",
    ("Compare",): ".lab-compared-estimates table",
    ("Compare", "Harris's ladder"): ".lab-ladder table",
    ("Timings",): ".lab-estimate table",
    ("Share",): ".lab-link",
    ("Check my kernel",): ".lab-own-kernel",
    ("Exercises",): ".lab-exercise",
    ("Manual",): ".lab-manual h1",
}
SPARE_WIDTHS = """() => [...Bokeh.index.all_views()]
  .filter(({ model }) => model.type === "Title" && model.text)
  .map((title) => {
    const drawn = Object.assign(title._text_view.graphics(), { visuals: title.visuals.text.values() })
    return title.bbox.width - drawn.size().width
  })
"""
"""For each title of a plot, the pixels that its longest line leaves of its room."""


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    serious = (fault for fault in violations if fault["impact"] in ("serious", "critical"))
    return {f"{fault['id']}: {node['html'][:110]}" for fault in serious for node in fault["nodes"]}


def test_every_page_fits_a_laptop_and_a_phone_and_axe_finds_nothing_serious(visit):
    page, faults = visit(size=LAPTOP, mobile=True), {}
    for (tab, *sections), landmark in LANDMARKS.items():
        open_tab(page, tab)
        for section in sections:
            press(page, section)
        expect(page.locator(landmark).first).to_be_visible()
        for width, height in (PHONE, LAPTOP):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function(f"document.documentElement.scrollWidth <= {width}")
        faults |= dict.fromkeys(serious_faults(page), (tab, *sections))
    assert not faults, "\n".join(f"{tab}: {fault}" for fault, tab in faults.items())


def test_a_phone_folds_the_settings_and_the_keyboard_leaves_an_editor(visit):
    page = visit("tab=Edit", size=PHONE, mobile=True)
    assert page.evaluate("[innerWidth, visualViewport.scale]") == [PHONE[0], 1]
    assert page.locator(".lab-body").bounding_box()["width"] > 360
    expect(control(page, "op")).to_be_hidden()
    press(page, "Settings")
    expect(control(page, "op")).to_be_visible()
    expect(page.locator(".field-keeper")).to_be_attached()
    page.locator(".ace_content").click()
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(page.locator(".ace_editor:focus-within")).to_have_count(0)


def test_a_picture_that_is_asked_for_comes_into_view(visit):
    page = visit("tab=Exercises&exercise=bank-conflicts")
    press(page, "Check")
    press(page, "Step through this run")
    expect(page.locator(".stepper .toolbar")).to_be_in_viewport(ratio=1)
    page = visit("tab=Correctness&section=Gallery+of+mistakes&mistake=5&gallery.revealed=yes", size=PHONE, mobile=True)
    press(page, "Step through it, and mend it yourself")
    press(page, "Show its step")
    expect(page.locator(".stepper .toolbar")).to_be_in_viewport(ratio=1)


def test_a_tablet_gives_the_editor_its_whole_width_and_a_title_fits_a_phone(visit):
    page = visit("tab=Edit", size=(820, 1180), mobile=True)
    assert page.locator(".ace_editor").bounding_box()["width"] > 760
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    open_tab(page, "Timings")
    page.wait_for_function(f"({SPARE_WIDTHS})().length >= 4")
    eventually(lambda: min(page.evaluate(SPARE_WIDTHS)) >= 0, lambda: f"Spare pixels: {page.evaluate(SPARE_WIDTHS)}")

"""The main path and the keeping of work, in Firefox. Playwright drives only its own build, so Selenium does it."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from lab.classroom.loading import solution
from tests.browser.driving import PATIENCE_MS
from tests.conftest import require

FIND = """
const [selector, text] = arguments, roots = [document]
for (const root of roots) for (const own of root.querySelectorAll("*")) if (own.shadowRoot) roots.push(own.shadowRoot)
const found = roots.flatMap((root) => [...root.querySelectorAll(selector)])
return found.find((own) => own.checkVisibility() && own.textContent.includes(text)) ?? null
"""
"""Every component lies in a shadow root of its own."""


class Firefox:
    def __init__(self, driver):
        from selenium.common import ElementNotInteractableException, StaleElementReferenceException
        from selenium.webdriver.support.wait import WebDriverWait

        self.driver = driver
        passing = (StaleElementReferenceException, ElementNotInteractableException)
        self.until = WebDriverWait(driver, PATIENCE_MS / 1000, 0.1, passing).until

    def find(self, selector, text=""):
        return self.until(lambda driver: driver.execute_script(FIND, selector, text), f"No {selector} with {text!r}")

    def click(self, selector, text=""):
        self.until(lambda driver: self.find(selector, text).click() or True)


@pytest.fixture
def firefox(server):
    """FIREFOX_BIN may name a folder with both programs. Selenium would download one that it was not given."""
    browser, driver = (shutil.which(name, path=os.environ.get("FIREFOX_BIN")) for name in ("firefox", "geckodriver"))
    require(browser and driver, "there are no firefox and geckodriver, on the PATH or in FIREFOX_BIN")
    require(find_spec("selenium"), "Selenium is not installed")
    from selenium import webdriver

    options, logged = webdriver.FirefoxOptions(), len(server.log())
    packaged = Path(browser).with_name("FirefoxApp") / "firefox"  # conda-forge's `firefox` only leads there.
    options.binary_location = str(packaged if packaged.exists() else browser)
    options.add_argument("-headless")
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        running.set_window_size(1366, 900)
        yield Firefox(running)
    assert server.tracebacks(logged) == []


def test_a_lesson_a_check_and_an_exercise_whose_work_is_kept(firefox, server):
    driver = firefox.driver
    driver.get(server.url)
    firefox.find(".lab-result", "pass")
    firefox.click("button", "Step ▸")
    firefox.find(".stepper[data-step='0'] .network svg")
    firefox.click("button", "Try next")
    firefox.find(".lab-result[data-strategy]", "groups of 8")
    driver.back()
    firefox.find(".lab-result[data-strategy]", "groups of 16")
    firefox.click("button", "Memory")
    firefox.find("canvas")
    firefox.click("button", "Check my kernel")
    firefox.find(".ace_content", "kernel void")
    firefox.click(".bk-btn-primary", "Check")
    firefox.find(".lab-result[data-strategy='kernel.cl']", "none found")

    driver.get(f"{server.url}lab?tab=Exercises&exercise=bank-conflicts")
    editor = firefox.find(".ace_editor", "kernel")
    driver.execute_script("ace.edit(arguments[0]).setValue(arguments[1], 1)", editor, solution("bank-conflicts"))
    driver.execute_script("return ace.edit(arguments[0]).textInput.getElement()", editor).send_keys(
        "// typed in Firefox"
    )
    firefox.find(".keeper", "Saved in this browser.")
    firefox.click(".bk-btn-primary", "Check")
    firefox.find(".verdict", "10 of 10")
    firefox.until(lambda _: driver.execute_script("return localStorage['reduction-lab/mark/bank-conflicts']"))

    def shows_the_work(driver):
        text = driver.execute_script("return ace.edit(arguments[0]).getValue()", firefox.find(".ace_editor"))
        return "typed in Firefox" in text

    driver.refresh()
    firefox.find(".verdict", "10 of 10")
    firefox.until(shows_the_work)
    firefox.click("button", "Start again")
    firefox.until(lambda driver: not shows_the_work(driver))
    driver.switch_to.new_window("tab")
    driver.get(f"{server.url}lab?tab=Exercises&exercise=bank-conflicts")
    firefox.click("button", "Bring my text back")
    firefox.until(shows_the_work)

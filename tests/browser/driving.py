"""Starts the dashboard on loopback and drives it in Chromium, for the browser tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PANEL_SERVE = ("panel", "serve", "lab")
LAB_SERVE = ("lab", "serve", "--no-browser")
PATIENCE_MS = 90_000

expect.set_options(timeout=PATIENCE_MS)


@dataclass
class Server:
    url: str
    pid: int
    log_file: Path

    def log(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def printed_address(self):
        return re.search(r"is at (\S+)", self.log())[1]

    def tracebacks(self, start=0):
        """Tornado logs one when a visitor leaves in the middle of a message, which is no fault."""
        entries = re.split(r"\n(?=\d{4}-)", self.log()[start:])
        return [entry for entry in entries if "Traceback" in entry and "WebSocketClosedError" not in entry]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command=PANEL_SERVE, folder=ROOT, port=None, python=sys.executable, **environment):
    port = port or free_port()
    words = [python, "-m", *command, "--address", "127.0.0.1", "--port", str(port)]
    words += ["--allow-websocket-origin", f"127.0.0.1:{port}"] * (command[0] == "panel")
    environment = {name: value for name, value in os.environ.items() if name != "LAB_ALLOW_NATIVE"} | environment
    with tempfile.TemporaryDirectory() as logs, open(Path(logs, "log"), "wb") as log:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        server = Server(f"http://127.0.0.1:{port}/", process.pid, Path(logs, "log"))
        try:
            await_answer(server, process)
            yield server
        finally:
            process.kill()
            process.wait()


def await_answer(server, process):
    deadline, direct = (
        time.monotonic() + PATIENCE_MS / 1000,
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return direct.open(server.url).close()
        except OSError:
            time.sleep(0.2)
    raise RuntimeError(f"The server did not start:\n{server.log()}")


@cache
def chromium_path():
    if found := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return found
    with sync_playwright() as playwright:
        return path if Path(path := playwright.chromium.executable_path).exists() else None


@contextmanager
def launched_chromium():
    path = chromium_path()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


class Visitors:
    """Each has a browser context of its own. `faults` collects page errors, and blocked requests to other hosts."""

    def __init__(self, browser, url):
        self.browser, self.url, self.faults, self.contexts = browser, url, [], []

    def open(self, query="", *, size=(1366, 768), url=None, script="", mobile=False):
        """`script` runs before the page's own. A `mobile` browser lays a page out as a phone does, and has touch."""
        url = url or self.url
        page = self.blank_page(size, url, mobile)
        page.add_init_script(script)
        page.goto(f"{url}lab?{query}" if query else url)
        settled(page)
        return page

    def blank_page(self, size, url=None, mobile=False):
        url = url or self.url
        viewport = {"width": size[0], "height": size[1]}
        context = self.browser.new_context(viewport=viewport, is_mobile=mobile, has_touch=mobile)
        context.set_default_timeout(PATIENCE_MS)
        context.route(re.compile(f"^(?!{re.escape(url)})https?:"), self._block)
        self.contexts.append(context)
        return self._new_page(context)

    def another_tab(self, page):
        return self._new_page(page.context)

    def _new_page(self, context):
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(f"page error: {error.stack or error}"))
        return page

    def _block(self, route):
        self.faults.append(f"outside request: {route.request.url}")
        route.abort()

    def close(self):
        for context in self.contexts:
            context.close()


def settled(page, strategy=None):
    """Waits until the page shows a finished run, of that strategy if one is named."""
    mark = f"[data-strategy='{strategy}']" if strategy else "[data-strategy]"
    page.locator(f".lab-result{mark}").wait_for(state="attached")


def eventually(holds, explain=str):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not holds():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


def field(page, key):
    """An editor or an input with the bar below it, by the name under which the browser keeps its text."""
    return page.locator(f".field-keeper[data-key='{key}']")


def field_text(page, key):
    """All of it. An editor draws only the lines that are in view."""
    return field(page, key).locator(".ace_editor, .bk-input").evaluate("(own) => own.value ?? ace.edit(own).getValue()")


def open_tab(page, name):
    page.locator(".lab-tabs, .lab-goals").get_by_role("button", name=name, exact=True).click()


def open_exercise(page, name):
    """By its place, since its option is replaced by one with another label as its progress comes in."""
    menu = page.locator(".lab-exercise select")
    place = "(menu, name) => [...menu.options].findIndex((option) => option.label.startsWith(name + ' '))"
    menu.select_option(index=menu.evaluate(place, name))


def press(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()


def type_code(page, text, editor=0):
    """Replaces the text of an editor, as a paste would."""
    page.locator(".ace_content").nth(editor).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def upload(page, label, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def downloaded(page, label):
    """The name and the text of the file that a button gives."""
    with page.expect_download() as waiting:
        page.get_by_text(label).click()
    return waiting.value.suggested_filename, Path(waiting.value.path()).read_text(encoding="utf-8")


def headline(page):
    """The line above the tabs' pages, once its run has finished."""
    return page.locator(".lab-result[data-strategy]")


def control(page, name):
    """A control of the sidebar, by its name in a link, such as `group_size`."""
    return page.locator(f".lab-control-{name}").locator("select, input")


def choose(page, name, value):
    field = control(page, name)
    if field.evaluate("element => element.tagName") == "SELECT":
        field.select_option(label=str(value))
    else:
        field.fill(str(value))
        field.press("Enter")
    if name == "strategy":
        settled(page, value)

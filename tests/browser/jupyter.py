"""Starts JupyterLab on loopback, with settings of its own, and drives a notebook in it."""

import os
import re
import secrets
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.driving import Server, await_answer, free_port

OFFLINE = (
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)


@contextmanager
def jupyterlab(folder, home):
    """Serves `folder`. Gives the server and its token."""
    port, token = free_port(), secrets.token_hex()
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in places} | {"JUPYTER_TOKEN": token}
    words = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    words += ["--LabApp.expose_app_in_browser=True"]
    with open(home / "log", "wb") as log:
        process = subprocess.Popen([*words, *OFFLINE], cwd=folder, env=environment, stdout=log, stderr=log)
    server = Server(f"http://127.0.0.1:{port}/", process.pid, home / "log")
    try:
        await_answer(server, process)
        yield server, token
    finally:
        process.terminate()  # It stops its kernels.
        process.wait()


def choose_in_menu(page, menu, *entries):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    for entry in entries:
        page.locator(".lm-Menu").get_by_text(entry, exact=True).click()  # Its role differs between versions.


def run_all(page):
    """Runs every cell through the menu, and waits for the last."""
    page.get_by_text("| Idle").wait_for()
    choose_in_menu(page, "Run", "Run All Cells")
    expect(page.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(re.compile(r"\[\d+\]"))


def cell_with(page, text):
    cell = page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=text)).first
    cell.scroll_into_view_if_needed()
    return cell


def run_as(cell, text):
    """Types over a cell, and runs it."""
    editor = cell.locator(".cm-content").first
    editor.click()
    editor.press("ControlOrMeta+a")
    cell.page.keyboard.insert_text(text)
    cell.page.keyboard.press("Control+Enter")

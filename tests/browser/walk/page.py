"""A learner who wanders through `lab serve`, in one or two tabs of one browser."""

import json
import zipfile
from collections import defaultdict
from contextlib import ExitStack

from playwright.sync_api import expect

from lab.classroom import load_exercise
from lab.dashboard.state import TABS
from lab.plan import kernel_text
from tests.browser.driving import (
    LAB_SERVE,
    Visitors,
    choose,
    eventually,
    field,
    field_text,
    free_port,
    open_exercise,
    open_tab,
    press,
    serving,
    settled,
    upload,
)
from tests.browser.walk import Walk

EXERCISES = {name: load_exercise(name) for name in ("bank-conflicts", "dot-product", "tree-by-hand")}
ORIGINALS = {
    **{name: "" if exercise.is_prediction else exercise.starter for name, exercise in EXERCISES.items()},
    **{f"edit/{name}": kernel_text(f"reduce/{name}.cl") for name in ("tree", "naive")},
    "data/typed": "",
}
OWN = "own/kernel"
RACE = "kernel void total(global const int *in, global int *out) { *out += in[get_global_id(0)]; }\n"
KEYS = [*ORIGINALS, OWN]
NUMBERS = ("tree-by-hand", "data/typed")


class PageWalk(Walk):
    DECK = (
        *["paste", "type_on", "change_field", "look_elsewhere"] * 4,
        *["run", "upload", "reload", "other_tab"] * 2,
        *("start_again", "upload_another", "go_back", "restart"),
    )

    def __init__(self, browser, folder, seed, stack):
        super().__init__(seed)
        self.folder, self.port, self.server = folder, free_port(), stack.enter_context(ExitStack())
        self.visitors = Visitors(browser, self.serve().url)
        stack.callback(self.visitors.close)
        self.page, self.key = self.visitors.open(), self.random.choice(KEYS)
        self.newest = {}
        """By field, the last text that the learner gave it."""
        self.replacements = defaultdict(set)
        """What else a field may show, since the learner asked for it: the starter, or the text of a link."""
        self.ran = defaultdict(set)
        self.has_followed_a_link = False
        self.go_to(self.key)

    def serve(self):
        self.running = self.server.enter_context(serving(LAB_SERVE, self.folder, self.port))
        return self.running

    def go_to(self, key):
        page, self.key = self.page, key
        if key in EXERCISES:
            open_tab(page, "Exercises")
            open_exercise(page, key)
        elif key == OWN:
            has_tabs = self.is_chosen("Check my kernel") and page.locator(".lab-tabs").is_visible()
            open_tab(page, "Edit" if has_tabs else "Check my kernel")
        else:
            if not self.is_chosen("Learn a strategy"):
                open_tab(page, "Learn a strategy")
                expect(page.locator(".lesson")).to_be_visible()
            if key != "data/typed":
                choose(page, "strategy", key.removeprefix("edit/"))
            open_tab(page, "Data" if key == "data/typed" else "Edit")
        expect(field(page, key)).to_be_visible()

    def is_chosen(self, goal):
        return self.page.locator(".lab-goals .bk-active").inner_text().strip() == goal

    def new_text(self, key):
        number = next(self.numbers)
        return f"{number} 7" if key in NUMBERS else f"// attempt {number}\n{ORIGINALS.get(key, RACE)}"

    def gave(self, key, text):
        self.newest[key], self.replacements[key] = text, set()

    def focus(self):
        field(self.page, self.key).locator(".ace_content, .bk-input").click()

    def paste(self):
        self.focus()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text := self.new_text(self.key))
        self.gave(self.key, text)
        return self.key

    def type_on(self):
        """Key by key, at the end of whatever the field shows."""
        before, more = field_text(self.page, self.key), f" {'' if self.key in NUMBERS else '//'}{next(self.numbers)}"
        self.focus()
        self.page.keyboard.press("ControlOrMeta+End")
        self.page.keyboard.type(more, delay=self.random.choice([0, 40]))
        self.gave(self.key, before + more)
        return self.key

    def change_field(self):
        self.go_to(self.random.choice([key for key in KEYS if key != self.key]))
        return self.key

    def look_elsewhere(self):
        tabs = TABS if self.page.locator(".lab-tabs").is_visible() else ("Manual", "Exercises")
        open_tab(self.page, tab := self.random.choice([tab for tab in tabs if tab not in ("Timings", "Compare")]))
        self.arrive(tab)
        self.go_to(self.key)
        return tab

    def arrive(self, tab):
        eventually(lambda: f"tab={tab}" in self.page.evaluate("location.search + '&tab=Work'"))

    def run(self):
        """It does not wait for the verdict, so that the next step meets a server that is at work."""
        label = "Check" if self.key in (*EXERCISES, OWN) else "Use these numbers" if self.key in NUMBERS else "Run"
        self.ran[self.key].add(field_text(self.page, self.key))
        press(self.page, label)
        if self.key == OWN:
            expect(self.page.locator(".lab-tabs")).to_be_visible()
        return self.key

    def upload(self):
        if self.key not in (*EXERCISES, OWN):
            self.go_to(self.random.choice([*EXERCISES, OWN]))
        return self.send(self.key)

    def upload_another(self):
        """The file is named after an exercise that is not open."""
        first, second = self.random.sample(list(EXERCISES), 2)
        self.go_to(first)
        return self.send(second)

    def send(self, key):
        label, name = ("Upload a kernel…", "own.cl") if key == OWN else ("Upload work…", EXERCISES[key].file_name)
        upload(self.page, label, name, text := self.new_text(key))
        self.key = key
        self.gave(key, text)
        if key == OWN:
            self.ran[key].add(text)
            expect(self.page.locator(".lab-tabs")).to_be_visible()
        return key

    def start_again(self):
        if self.key in (*NUMBERS, OWN):
            self.go_to(self.random.choice([key for key in ORIGINALS if key not in NUMBERS]))
            self.paste()
        press(self.page, "Start again" if self.key in EXERCISES else "Back to the shipped kernel")
        self.replacements[self.key].add(ORIGINALS[self.key])
        eventually(lambda: field_text(self.page, self.key) == ORIGINALS[self.key])
        return self.key

    def reload(self):
        self.page.reload()
        self.resume()

    def resume(self):
        settled(self.page)
        self.go_to(self.key)

    def go_back(self):
        open_tab(self.page, "Manual")
        self.arrive("Manual")
        expect(self.page.locator(".lab-manual")).to_be_visible()
        self.page.go_back()
        eventually(lambda: not self.is_chosen("Manual"))
        self.resume()

    def other_tab(self):
        """Turns to the second tab, or opens one: by the bare address, or by a copy of this tab's."""
        others = [page for page in self.page.context.pages if page != self.page]
        if others and self.random.random() < 0.6:
            self.page, address = others[0], "the one that is open"
            self.page.bring_to_front()
        else:
            for page in others:
                page.close()
            address = self.random.choice([self.running.url, self.page.evaluate("location.href")])
            self.has_followed_a_link |= "code=" in address
            self.page = self.visitors.another_tab(self.page)
            self.page.goto(address)
        self.resume()
        return address[:70]

    def restart(self):
        """The learner goes on typing while the server is away."""
        assert self.running.tracebacks() == []
        self.server.close()
        notices = [page.locator(".lab-connection p") for page in self.page.context.pages]
        for notice in notices:
            expect(notice).to_contain_text("is lost")
        self.paste()
        self.serve()
        for notice in notices:
            expect(notice).to_be_empty()
        self.resume()

    def check(self):
        page, key = self.page, self.key
        if key in self.newest:
            allowed = {self.newest[key], *self.replacements[key], *(self.ran[key] if self.has_followed_a_link else ())}
            eventually(lambda: field_text(page, key) in allowed, lambda: f"{key} shows {field_text(page, key)!r}")
            if field_text(page, key) != self.newest[key] and self.random.random() < 0.3:
                self.bring_back()
            if field_text(page, key) == self.newest[key]:
                expect(field(page, key).get_by_role("status")).to_have_text("Saved in this browser.")
        eventually(lambda: not self.lost(), lambda: f"The browser has lost the newest text of {self.lost()}")
        assert self.visitors.faults == [], self.visitors.faults

    def lost(self):
        storage = self.page.evaluate("({ ...localStorage })")
        return [
            key
            for key, text in self.newest.items()
            if text != storage.get(f"reduction-lab/{key}")
            and text not in json.loads(storage.get(f"reduction-lab-earlier/{key}", "[]"))
        ]

    def bring_back(self):
        for _ in range(21):
            if field_text(self.page, self.key) == self.newest[self.key]:
                return self.replacements[self.key].clear()
            field(self.page, self.key).get_by_role("button", name="Bring my text back").click()
        raise AssertionError(f"The newest text of {self.key} cannot be brought back")

    def finish(self):
        """Each newest text comes back with the page's own buttons, and goes into the download."""
        for key in self.newest:
            self.go_to(key)
            self.check()
            self.bring_back()
        self.go_to("tree-by-hand")
        wanted = {EXERCISES[key].file_name: text for key, text in self.newest.items() if key in EXERCISES}
        eventually(lambda: self.download() == wanted, lambda: f"The download holds {self.download()}")
        assert self.running.tracebacks() == []

    def download(self):
        with self.page.expect_download() as waiting:
            self.page.get_by_text("Download all my work").click()
        with zipfile.ZipFile(waiting.value.path()) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}


def walk_through_page(browser, folder, seed, steps=None):
    with ExitStack() as stack:
        PageWalk(browser, folder, seed, stack).take(steps)

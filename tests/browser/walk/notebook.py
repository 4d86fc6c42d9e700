"""A learner who works in JupyterLab, saves now and then, and runs whatever the notebook holds."""

import json
from contextlib import ExitStack

import nbformat
from playwright.sync_api import expect

from lab.classroom import load_exercise
from lab.classroom.versions import versions
from tests.browser.driving import Visitors, eventually
from tests.browser.jupyter import jupyterlab
from tests.browser.walk import Walk

EXERCISES = {name: load_exercise(name) for name in ("tree-by-hand", "dot-product")}
NOTEBOOK = "jupyterapp.shell.currentWidget"
NO_AUTOSAVE = "lab/user-settings/@jupyterlab/docmanager-extension/plugin.jupyterlab-settings"


class NotebookWalk(Walk):
    DECK = (
        *["write_and_run"] * 3,
        *["run_all", "save", "reopen"] * 2,
        *("write", "go_back", "edit_elsewhere", "fetch", "other_tab", "restart_kernel", "restart"),
    )

    def __init__(self, browser, folder, seed, stack):
        super().__init__(seed)
        self.browser, self.home, self.folder = browser, folder, folder / "course"
        self.server = stack.enter_context(ExitStack())
        self.newest, self.stored = {}, {name: [] for name in EXERCISES}
        """By exercise, what its file should hold, and all the texts that were ever run or written to it."""
        self.unrun = set()
        """The texts that were typed after their file last changed, and have not run yet."""
        self.folder.mkdir()
        cells = ["%load_ext lab", *(f"%%work {name}\n{exercise.starter}" for name, exercise in EXERCISES.items())]
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / "own.ipynb")
        (settings := self.home / "JUPYTER_CONFIG_DIR" / NO_AUTOSAVE).parent.mkdir(parents=True)
        settings.write_text(json.dumps({"autosave": False}))  # The seed decides when it is saved.
        self.serve()

    def serve(self):
        server, self.token = self.server.enter_context(jupyterlab(self.folder, self.home))
        self.visitors = Visitors(self.browser, server.url)
        self.server.callback(self.visitors.close)
        self.open(self.visitors.blank_page(size=(1366, 1400)))
        self.run_cell(0)

    def open(self, page):
        self.page = page
        page.goto(f"{self.visitors.url}lab/workspaces/w{next(self.numbers)}/tree/own.ipynb?token={self.token}")
        self.await_kernel()

    def await_kernel(self):
        kernel = f"globalThis.{NOTEBOOK.replace('.', '?.')}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate(f"{kernel}.requestKernelInfo().then(() => null)")

    def command(self, name):
        self.page.evaluate("(name) => jupyterapp.commands.execute(name).then(() => null)", name)

    def cell(self, index):
        """Its source, and the text of its outputs."""
        cell = self.page.evaluate(f"{NOTEBOOK}.content.model.cells.get({index}).toJSON()")
        shown = (output.get("data", {}).get("text/plain") or output.get("text", "") for output in cell["outputs"])
        return cell["source"], "\n".join(map("".join, shown))

    def text(self, name):
        return self.cell(_place(name))[0].partition("\n")[2].strip()

    def run_cell(self, index):
        self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")

    def type_over(self, name, source):
        self.page.evaluate(f"{NOTEBOOK}.content.scrollToItem({_place(name)})")
        editor = self.page.locator(".jp-CodeCell .cm-content", has_text=f"%work {name}")
        editor.click()
        editor.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)
        eventually(lambda: self.cell(_place(name))[0] == source, lambda: self.cell(_place(name))[0])

    def new_text(self, name):
        """Before there is an answer, it may be the starter with a comment."""
        exercise, number = EXERCISES[name], next(self.numbers)
        if name not in self.newest and not self.unrun and self.random.random() < 0.5:
            return f"{'#' if exercise.is_prediction else '//'} note {number}\n{exercise.starter}".strip()
        return f"{number} 7" if exercise.is_prediction else f"int attempt_{number} = ;"

    def changed_file(self, name, text):
        self.newest[name] = text
        self.stored[name].append(text)
        self.unrun = {(other, typed) for other, typed in self.unrun if other != name}

    def write(self):
        name = self.random.choice(list(EXERCISES))
        self.type_over(name, f"%%work {name}\n{(text := self.new_text(name))}\n")  # Or a last } is indented.
        self.unrun.add((name, text))
        return name

    def write_and_run(self):
        self.run_cell(_place(name := self.write()))
        self.judge(name)
        return name

    def judge(self, name):
        """After the cell ran. A text that is newer than the file is saved, and one that is older says so."""
        text, shown = self.text(name), self.cell(_place(name))[1]
        is_starter = text == EXERCISES[name].starter.strip()
        if (name, text) in self.unrun:
            assert "Saved as" in shown, shown
            self.changed_file(name, text)
        elif text == self.newest.get(name, text):
            assert "Saved as" in shown, shown
        elif is_starter or text in self.stored[name] or "Saved as" not in shown:
            assert "newer work" in shown, shown
            self.stored[name] += [] if is_starter else [text]
        else:  # It never ran, and no saved notebook shows its age. It must say how to undo that.
            assert "To get back what it held before" in shown, shown
            self.changed_file(name, text)

    def run_all(self):
        self.command("notebook:run-all-cells")
        for name in EXERCISES:
            self.judge(name)

    def fetch(self, name=None, version=""):
        name = name or self.random.choice(list(EXERCISES))
        self.type_over(name, f"%work {name} {version}")
        self.run_cell(_place(name))
        eventually(lambda: self.cell(_place(name))[0].startswith("%%work"))
        if not version:
            assert self.text(name) == self.newest.get(name, EXERCISES[name].starter.strip())
        return name

    def go_back(self):
        """To an earlier answer, on purpose."""
        name = self.random.choice(list(EXERCISES))
        if answers := {n: text for n, text in versions(self.file(name)).items() if "note" not in text}:
            self.fetch(name, number := self.random.choice(sorted(answers)))
            assert self.text(name) == answers[number].strip()
            self.run_cell(_place(name))
            self.changed_file(name, self.text(name))
            return f"{name} {number}"

    def edit_elsewhere(self):
        """As an upload or another editor does. Only the next run can keep a copy of it, so one follows."""
        name = self.random.choice(list(EXERCISES))
        self.file(name).write_text(text := f"{next(self.numbers)}")
        self.changed_file(name, text)
        self.run_all()
        return name

    def save(self):
        """If the other tab has saved in between, this one overwrites that."""
        self.page.evaluate(
            "isSaved = false; void jupyterapp.commands.execute('docmanager:save').then(() => isSaved = true)"
        )
        overwrite = self.page.get_by_role("button", name="Overwrite")
        eventually(lambda: overwrite.click() if overwrite.is_visible() else self.page.evaluate("isSaved"))

    def reopen(self):
        """Without saving, and then Run All."""
        closed = self.page
        self.open(self.visitors.another_tab(closed))
        closed.close()
        self.run_all()

    def other_tab(self):
        if others := [page for page in self.page.context.pages if page != self.page]:
            self.page = others[0]
            self.page.bring_to_front()
            self.await_kernel()
        else:
            self.open(self.visitors.another_tab(self.page))

    def restart_kernel(self):
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
        self.await_kernel()
        self.run_all()

    def restart(self):
        self.server.close()
        self.serve()

    def file(self, name):
        return self.folder / EXERCISES[name].file_name

    def check(self):
        expect(self.page.locator("[data-mime-type='application/vnd.jupyter.error']")).to_have_count(0)
        for name, text in self.newest.items():
            assert self.file(name).read_text().strip() == text
            kept = {text, *map(str.strip, versions(self.file(name)).values())}
            assert set(self.stored[name]) <= kept

    def finish(self):
        for name in EXERCISES:
            self.fetch(name)


def _place(name):
    return 1 + list(EXERCISES).index(name)


def walk_through_notebook(browser, folder, seed, steps=None):
    with ExitStack() as stack:
        NotebookWalk(browser, folder, seed, stack).take(steps)

"""How soon the dashboard answers one visitor in Chromium: `python -m tests.benchmarks.response`.

Each time is taken inside the page, and ends with the first frame after the picture has changed.
"""

import argparse

import numpy as np

import lab
from tests.browser.driving import Visitors, control, launched_chromium, serving

TARGETS = {"first picture": 2.0, "change of strategy": 0.5, "step": 0.1}

WATCH = """
const find = (selector, root = document) => {
  for (const element of root.querySelectorAll("*")) {
    const found = element.matches(selector) ? element : element.shadowRoot && find(selector, element.shadowRoot)
    if (found) return found
  }
}
const frame = () => new Promise(requestAnimationFrame)
window.drawn = async (isDone) => {
  while (!isDone()) await frame()
  await frame()
  return performance.now()
}
window.firstPicture = drawn(() => (window.stepper = find(".stepper[data-step]")))
"""
CHANGE = """async (select, name) => {
  const start = performance.now(), before = stepper.querySelector(".columns")
  select.value = name
  select.dispatchEvent(new Event("change"))
  return await drawn(() => stepper.querySelector(".columns") !== before) - start
}"""
STEP = """async () => {
  const start = performance.now(), before = stepper.dataset.step
  stepper.querySelector("[aria-label='Step forward']").click()
  return await drawn(() => stepper.dataset.step !== before) - start
}"""


def measure(visitors, visits):
    """Milliseconds, by action. Every visit starts with an empty browser cache."""
    times = {action: [] for action in TARGETS}
    for _ in range(visits):
        visitors.close()
        page = visitors.open(script=WATCH)
        times["first picture"].append(page.evaluate("firstPicture"))
    for strategy in reversed(lab.list_strategies()):
        times["change of strategy"].append(control(page, "strategy").evaluate(CHANGE, strategy.name))
        times["step"] += [page.evaluate(STEP) for _ in range(3)]
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=5)
    visits = parser.parse_args().visits
    with serving() as server, launched_chromium() as browser:
        visitors = Visitors(browser, server.url)
        passes = {"just started": measure(visitors, 1), "running": measure(visitors, visits)}
        assert not visitors.faults, visitors.faults
    print(f"{'Seconds':20}{'server':14}{'count':>6}{'median':>8}{'95%':>8}{'worst':>8}{'target':>8}")
    for action, target in TARGETS.items():
        for label, times in passes.items():
            figures = "".join(f"{figure:8.3f}" for figure in np.percentile(times[action], [50, 95, 100]) / 1000)
            print(f"{action:20}{label:14}{len(times[action]):6}{figures}{target:8.1f}")


if __name__ == "__main__":
    main()

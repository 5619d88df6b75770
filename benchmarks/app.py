"""Frames a second that `abm app` shows in headless Chromium."""

import sys
from pathlib import Path
from time import perf_counter

from timing import print_header, print_row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browser import CHROMIUM, new_page, running_app

STEPS = 80
COUNT = "() => { window.shown = 0; document.querySelector('.abm-board').onload = () => window.shown++ }"


def measure_frame_rate(agents):
    """Images that the browser loaded, from Play until step 80 of `conspiracy`, at the app's default speed."""
    if not CHROMIUM:
        raise RuntimeError("This needs chromium on PATH.")
    with running_app("conspiracy", "--set", f"network.size={agents}") as (_, address), new_page() as page:
        page.goto(address)
        page.wait_for_selector(".abm-board", timeout=120_000)
        page.evaluate(COUNT)
        page.get_by_role("button", name="▶").click()
        start = perf_counter()
        step = "Number(document.querySelector('.abm-step').textContent.split(' ')[1])"
        page.wait_for_function(f"{step} >= {STEPS}", timeout=600_000, polling=50)
        return float(page.evaluate("window.shown") / (perf_counter() - start))


def main():
    print_header("agents", "frames a second")
    for agents in (500, 2000, 20_000):
        print_row(agents, measure_frame_rate(agents))

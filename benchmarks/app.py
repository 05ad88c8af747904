"""Times the browser app as a user meets it, in headless Chromium on the same machine.

    uv run python benchmarks/app.py [FIELD.vti]

FIELD is the scalar field for the slider and the change of look; by default, the storm sample. The large volume is
that sample, enlarged to 500×500×90 with noise added. Kernels are compiled before anything is timed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import expect, sync_playwright
from scipy.ndimage import zoom

import topopilot as tp
from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.writers.vtk import write_samples

LARGE = (500, 500, 90)
SECONDS_OF_DRAG = 5
# Times are taken in the page, from the user's event to the frame that answers it.
RECORDER = """
window.seen = [];
addEventListener("frame", (event) => seen.push({ ...event.detail, time: performance.now() }));
for (const type of ["keydown", "input"]) addEventListener(type, () => (window.acted = performance.now()), true);
"""


def write_large_volume(path):
    storm = tp.LoadScalarField("sample:storm").compute()
    values = storm.values.reshape(storm.grid.shape[::-1])
    values = zoom(values, np.divide(LARGE[::-1], values.shape), order=1).ravel()
    values += np.random.default_rng(0).normal(0, 0.2, values.size).astype(values.dtype)
    write_samples(Samples(Grid.regular(LARGE), {"speed": values}), path)


def start(page, folder):
    """The server, and the seconds from its command until a message can be typed."""
    began = time.perf_counter()
    command = [Path(sys.executable).with_name("topopilot"), "--no-browser"]
    private = os.environ | {"TOPOPILOT_HOME": folder}
    server = subprocess.Popen(command, cwd=folder, env=private, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    page.goto(server.stdout.readline().decode().split()[-1])
    page.get_by_label("Message").fill("show")
    return server, time.perf_counter() - began


def settled(page):
    expect(page.get_by_label("The picture")).to_have_attribute("aria-busy", "false")


def say(page, text):
    """The seconds from Enter to the first frame, and to the one in full quality."""
    turns = page.locator("article[data-status=done]")
    before = turns.count()
    page.get_by_label("Message").fill(text)
    page.evaluate("seen.length = 0")
    page.keyboard.press("Enter")
    expect(turns).to_have_count(before + 1)
    settled(page)
    return page.evaluate("[seen[0], seen.at(-1)].map((frame) => (frame.time - acted) / 1000)")


def slide(page):
    """The seconds from each move of the held slider to its picture, over its whole length."""
    box, times = page.get_by_role("slider", name="Threshold").bounding_box(), []
    height = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.97 * box["width"], height)
    page.mouse.down()
    for share in np.linspace(0.9, 0.05, 12):
        settled(page)
        page.evaluate("seen.length = 0")
        page.mouse.move(box["x"] + share * box["width"], height)
        times.append(page.wait_for_function("() => seen[0] && (seen[0].time - acted) / 1000").json_value())
    page.mouse.up()
    expect(page.locator(".said.widget")).to_have_count(1)
    expect(page.locator(".working")).to_have_count(0)
    settled(page)
    return times


def drag(page):
    """Frames a second while the volume is turned."""
    box = page.get_by_label("The picture").bounding_box()
    x, y = box["x"] + box["width"] / 3, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate("seen.length = 0")
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS_OF_DRAG:
        page.mouse.move(x + 60 * elapsed, y + 20 * np.sin(elapsed))
    frames = page.evaluate("seen.length")
    page.mouse.up()
    settled(page)
    return frames / SECONDS_OF_DRAG


def report(what, times, aim):
    print(f"{what:58} median {median(times):5.2f} s, worst {max(times):5.2f} s   {aim}", flush=True)


def looks(page, name):
    first, full = zip(
        *(say(page, f"use {colors}") for colors in ("inferno", "magma", "cividis", "plasma")), strict=True
    )
    report(f"Another colormap on {name}, first frame", first, "aim 0.5 s")
    report(f"Another colormap on {name}, full quality", full, "")


def measure(page, folder, field):
    starts = []
    for _ in range(5):
        server, seconds = start(page, folder)
        starts.append(seconds)
        server.kill()
    report("From the command to a usable page, with no bytecode", starts[:1], "aim 5 s")
    report("From the command to a usable page", starts[1:], "aim 5 s")
    server, _ = start(page, folder)
    try:
        say(page, "show sample:molecule with its maxima, simplified by 2%")
        say(page, f'show "{field}" with its maxima, simplified by 4%')
        looks(page, Path(field).name)
        report(f"A move of the slider on {Path(field).name}", slide(page), "aim 0.3 s")
        page.get_by_role("button", name="New").click()
        expect(page.locator("article")).to_have_count(0)
        say(page, "show large.vti")
        looks(page, "the large volume")
        print(f"{'Turning the large volume':58} {drag(page):.1f} frames a second   aim 8")
    finally:
        server.kill()


def main():
    field = str(Path(sys.argv[1]).absolute()) if len(sys.argv) > 1 else "sample:storm"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ |= {"TOPOPILOT_CACHE": folder, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        write_large_volume(Path(folder, "large.vti"))
        clean = tp.PersistenceSimplification(tp.LoadScalarField("sample:molecule"), epsilon=0.1)
        peaks = tp.EmbedPoints(tp.ComputeCriticalPoints(clean, kinds=["maxima"]))
        tp.screenshot([tp.EmbedScalarField(clean), peaks], Path(folder, "warm.png"))
        expect.set_options(timeout=120_000)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(RECORDER)
        measure(page, folder, field)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

"""The app as a process, and a user at its page."""

import base64
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

COMMAND = Path(sys.executable).with_name("topopilot")
PATIENCE_MS = 120_000  # The first run on a machine compiles the kernels.
WATCH_SOCKETS = """
window.sockets = [], window.pushed = [];
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    sockets.push(this);
    this.addEventListener("message", ({ data }) => pushed.push(data));
  }
};
"""


class Server:
    def __init__(self, folder, *options, **variables):
        self.folder, self.home = folder, folder / ".home"
        places = {"TOPOPILOT_HOME": str(self.home), "TOPOPILOT_CACHE": str(folder / ".cache")}
        self.process = subprocess.Popen(
            [COMMAND, "--no-browser", *options], cwd=folder, env=os.environ | places | variables, stdout=subprocess.PIPE
        )
        self.address = self.process.stdout.readline().decode().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()


class User:
    def __init__(self, page):
        self.page = page
        self.turns, self.canvas = page.locator("article[data-status]"), page.get_by_label("The picture")
        page.add_init_script(WATCH_SOCKETS)
        page.add_init_script("window.seen = []; addEventListener('frame', (event) => seen.push(event.detail))")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def step(self, title):
        return self.page.get_by_role("group", name=title, exact=True)

    def type(self, text):
        self.page.get_by_label("Message").fill(text)
        self.button("Send").click()

    def turn(self, act, status="done"):
        """Does something that takes exactly one turn, and gives the turn."""
        before = self.turns.count()
        act()
        expect(self.turns).to_have_count(before + 1)
        assert self.turns.last.get_attribute("data-status") == status, self.turns.last.inner_text()
        return self.turns.last

    def say(self, text, status="done"):
        return self.turn(lambda: self.type(text), status)

    def frames(self):
        return self.page.evaluate("seen")

    def picture(self):
        """Once all that was asked for has been drawn."""
        expect(self.canvas).to_have_attribute("aria-busy", "false")
        encoded = self.canvas.evaluate("(canvas) => canvas.toDataURL()").partition(",")[2]
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")).astype(int)

    def click_at(self, pixel):
        self.canvas.click(position={"x": float(pixel[0]), "y": float(pixel[1])})

    def hold(self, element, start, end):
        """Presses and drags between two places, given as shares of the element."""
        box = element.bounding_box()
        first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=4)

    def drag(self, element, start, end):
        self.hold(element, start, end)
        self.page.mouse.up()

    def download(self, item, size=None):
        self.button("Download").click()
        with self.page.expect_download() as arrival:
            menu = self.page.locator(".downloads")
            menu.get_by_text(item).or_(menu.get_by_label(item)).click()
            if size:
                self.page.get_by_label("Width").fill(str(size[0]))
                self.page.get_by_label("Height").fill(str(size[1]))
                self.button("Save").click()
        expect(menu).to_be_hidden()
        target = arrival.value.path().with_name(arrival.value.suggested_filename)
        arrival.value.save_as(target)
        return target


def spots(picture):
    """The centres of the magenta patches, from left to right."""
    red, green, blue = np.moveaxis(picture, -1, 0)
    labels, count = ndimage.label((red > green + 90) & (blue > green + 90))
    big = [label for label in range(1, count + 1) if (labels == label).sum() > 20]
    return sorted(centre[::-1] for centre in ndimage.center_of_mass(labels > 0, labels, big))

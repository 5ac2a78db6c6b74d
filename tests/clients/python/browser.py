"""Drives the console in headless Chromium."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from servers import wait_until

# The ridge runs down the middle of the screen, at two metres a pixel.
VIEW = "/#view=505_505_2"
NAME = "<img src=x onerror=\"document.title='run'\"> & Co"


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("RIDGELINE_CHROMIUM") or shutil.which("chromium")
    for flag in [
        "--headless",
        "--window-size=1360,990",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        # No name resolves, which shows that the page needs no internet.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get("about:blank")
        browser.get(url)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def settle(self):
        wait_until(
            lambda: (
                self.find("#map").get_attribute("aria-busy") == "false"
                and self.text("#verdict") not in ("", "Asking…")
            )
        )

    def texts(self, selector):
        """Read at once, since a live list may be replaced at any moment."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def figures(self, selector="#figures"):
        words = self.texts(f"{selector} > *")
        return dict(zip(words[::2], words[1::2], strict=True))

    def fill(self, name, value):
        field = self.find(f"[name={name}]")
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(str(value), Keys.TAB)
        self.settle()

    def point_at(self, right, down):
        """Pixels from the map's centre. Returns the actions, to be performed."""
        actions = webdriver.ActionChains(self.browser, duration=0)
        return actions.move_to_element_with_offset(self.find("#map"), right, down)

    def click(self, *pixels):
        for pixel in pixels:
            self.point_at(*pixel).click().perform()
        self.settle()

    def choose(self, tool):
        self.find(f"label:has([value={tool}])").click()
        self.settle()

    def colour(self, right, down):
        """Of all the map's layers together."""
        script = """
            const map = document.querySelector("#map").getBoundingClientRect();
            const x = Math.round(map.left + map.width / 2 + arguments[0]);
            const y = Math.round(map.top + map.height / 2 + arguments[1]);
            const pen = document.createElement("canvas").getContext("2d");
            const level = (e) => 9 * getComputedStyle(e.parentNode).zIndex + +e.style.zIndex;
            const layers = [...document.querySelectorAll("#map canvas")];
            for (const layer of layers.sort((a, b) => level(a) - level(b))) {
                const { left, top, width, height } = layer.getBoundingClientRect();
                pen.drawImage(layer, left - x, top - y, width, height);
            }
            return [...pen.getImageData(0, 0, 1, 1).data];"""
        return self.browser.execute_script(script, right, down)

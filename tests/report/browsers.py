"""Headless Chromium and Firefox behind one small interface, through WebDriver."""

import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

# For each browser: the names that its program may have, and its driver's.
PROGRAMS = {
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
PATIENCE = 120  # seconds; only a test that fails waits so long
HELPERS = """
const $ = (selector) => document.querySelector(selector), $$ = (selector) => [...document.querySelectorAll(selector)];
const tracks = $$("audio"), times = tracks.map((track) => track.currentTime);
const now = $("#position")?.valueAsNumber, isPlaying = $("#play")?.ariaLabel === "Pause";
const heard = tracks.filter((track) => track.volume > 1e-6 && !track.muted);
"""


def start(name: str, downloads: Path) -> webdriver.Remote | None:
    """None if it is not installed. Nothing is ever downloaded in its place."""
    names, driver_name = PROGRAMS[name]
    program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver_name)
    if not (program and driver):
        return None
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for argument in (
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--window-size=1200,900",
        ):
            options.add_argument(argument)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for argument in "--headless", "--width=1200", "--height=900":
        options.add_argument(argument)
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    preferences |= {"browser.download.alwaysOpenPanel": False, "dom.ipc.processPrelaunch.enabled": False}
    for key, value in preferences.items():
        options.set_preference(key, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Page:
    """Controls are worked with real clicks and keys. Scripts only read, and may use the `HELPERS`."""

    def __init__(self, driver: webdriver.Remote, downloads: Path) -> None:
        self.driver, self._downloads = driver, downloads

    def open(self, path: Path) -> None:
        self.driver.get(path.as_uri())
        self.painted()

    def open_in_frame(self, path: Path, width: int, height: int) -> None:
        """As on a phone, which is narrower than a window can be."""
        outer = path.with_name("frame.html")
        outer.write_text(f"<iframe style='width:{width}px;height:{height}px;border:0' src='{path.name}'></iframe>")
        self.driver.get(outer.as_uri())
        self.driver.switch_to.frame(0)
        self.painted()

    def painted(self) -> None:
        self.wait("$('#spectrogram').ariaBusy === 'false'")

    def read(self, expression: str, *arguments):
        return self.driver.execute_script(f"{HELPERS} return {expression}", *arguments)

    def wait(self, condition: str):
        return WebDriverWait(self.driver, PATIENCE, 0.1).until(lambda _: self.read(condition), condition)

    def texts(self, selector: str) -> list[str]:
        return self.read(
            "$$(arguments[0]).map((one) => one.value && one.matches('input') ? one.value : one.textContent)", selector
        )

    def find(self, selector: str, number: int = 0):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[number]

    def click(self, selector: str, number: int = 0) -> None:
        element = self.find(selector, number)
        self.read("arguments[0].scrollIntoView({block: 'nearest'})", element)
        element.click()

    def actions(self) -> webdriver.ActionChains:
        return webdriver.ActionChains(self.driver, duration=0)

    def press(self, *keys: str, holding: str | None = None) -> None:
        chain = self.actions().key_down(holding) if holding else self.actions()
        chain.send_keys(*keys)
        (chain.key_up(holding) if holding else chain).perform()

    def fill(self, selector: str, text: str, number: int = 0) -> None:
        self.click(selector, number)
        self.press("a", holding=Keys.CONTROL)
        self.press(Keys.BACKSPACE, text, Keys.ENTER)

    def choose(self, selector: str, value: str, number: int = 0) -> None:
        Select(self.find(selector, number)).select_by_value(value)

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        """On the spectrogram, between fractions of its width and height, from the bottom left."""
        plot, chain = self.find("#viewer .plot"), self.actions()
        width, height = plot.size["width"], plot.size["height"]
        for (x, y), then in (start, chain.click_and_hold), (end, chain.release):
            chain.move_to_element_with_offset(plot, round((x - 0.5) * width), round((0.5 - y) * height))
            then()
        chain.perform()

    def download(self, button: str, name: str) -> Path:
        path = self._downloads / name
        self.click(button)
        WebDriverWait(self.driver, PATIENCE, 0.1).until(lambda _: path.exists() and path.stat().st_size, name)
        return path

    def heard(self) -> list[str]:
        """The names of the files, less their suffixes."""
        return self.read("heard.map((track) => decodeURIComponent(track.src.match(/([^/]*)[.]\\w+$/)[1]))")

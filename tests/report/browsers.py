"""Headless Chromium and Firefox behind one small interface, through WebDriver."""

import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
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
        for argument in "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage":
            options.add_argument(argument)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    preferences |= {"browser.download.alwaysOpenPanel": False, "dom.ipc.processPrelaunch.enabled": False}
    for key, value in preferences.items():
        options.set_preference(key, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Page:
    """Controls are worked with real clicks and keys. Scripts only read, and may use the `HELPERS`."""

    def __init__(self, driver: webdriver.Remote) -> None:
        self.driver = driver

    def open(self, path: Path) -> None:
        self.driver.get(path.as_uri())
        self.painted()

    def painted(self) -> None:
        self.wait("$('#spectrogram').ariaBusy === 'false'")

    def read(self, expression: str, *arguments):
        return self.driver.execute_script(f"{HELPERS} return {expression}", *arguments)

    def wait(self, condition: str):
        return WebDriverWait(self.driver, PATIENCE, 0.1).until(lambda _: self.read(condition), condition)

    def texts(self, selector: str) -> list[str]:
        return self.read("$$(arguments[0]).map((one) => one.value && one.matches('input') ? one.value : one.textContent)", selector)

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

"""The HTML page, as Chromium draws it. The screenshots are left in the build folder, under `screenshots`."""

import base64
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import REPOSITORY, run
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

SCREENSHOTS = REPOSITORY / os.environ.get("BUILD", "build") / "screenshots"
SSD_LAUNCH = ["--block", "384", "--arg", "2=3"]

# The words of an element that are drawn on more than one line. A hyphen or a slash may end one.
BROKEN_WORDS = """
const broken = [], walker = document.createTreeWalker(arguments[0], NodeFilter.SHOW_TEXT);
while (walker.nextNode())
  for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
  }
return broken;
"""


class Page:
    def __init__(self, driver: webdriver.Chrome) -> None:
        self.driver = driver

    def show(self, path: Path, width: int = 1280, fragment: str = "") -> None:
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)
        assert not self.driver.get_log("browser")

    def all(self, selector: str) -> list[WebElement]:
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector: str) -> WebElement:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def box(self, element: WebElement) -> dict[str, float]:
        return self.driver.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element)

    def is_in_view(self, element: WebElement) -> bool:
        """Whether it lies within the window, with nothing on top of its middle or its corners."""
        script = """
        const element = arguments[0], box = element.getBoundingClientRect();
        const points = [[box.left + 6, box.top + 6], [box.right - 6, box.bottom - 6],
                        [(box.left + box.right) / 2, (box.top + box.bottom) / 2]];
        return points.every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
        """
        return self.driver.execute_script(script, element)

    def press(self, key: str) -> WebElement:
        self.driver.switch_to.active_element.send_keys(key)
        return self.driver.switch_to.active_element

    def photograph(self, name: str) -> None:
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        self.driver.save_screenshot(SCREENSHOTS / f"{name}.png")


@pytest.fixture(scope="module")
def page() -> Iterator[Page]:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--disable-quic"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    # Chromium does not start as root with its sandbox.
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Page(driver)


def report(*arguments: str | Path) -> Path:
    path = Path(f"report-{len(os.listdir())}.html").resolve()
    run("warpspin", "check", *arguments, "--format", "html", "-o", path, status=None, cwd=REPOSITORY)
    return path


def ssd(variant: str) -> Path:
    return report(f"examples/ssd/{variant}.ptx", *SSD_LAUNCH)


def test_the_legend_the_delay_and_the_failure_are_in_the_first_view(page: Page) -> None:
    page.show(ssd("early_free"))
    page.photograph("first-view")
    assert page.box(page.one(".legend"))["bottom"] <= page.box(page.one(".picture"))["top"]
    for word in ["delayed", "hatched", "fails", "wait pass", "collide", "tensor core", "loop", "arrow keys"]:
        assert word in page.one(".legend").text
    assert page.is_in_view(page.one(".step.delayed"))
    assert page.is_in_view(page.one(".step.fails"))
    assert "Help: have the warps of the read" in page.one(".finding").text


def test_the_protocol_shows_the_end_of_a_long_kernel(page: Page) -> None:
    protocols = {}
    for variant in ["four_frees", "fixed"]:
        page.show(
            report(f"examples/ssd/{variant}.ptx", "--block", "384", "--arg", "2=40"), fragment="#launch-1-protocol"
        )
        page.photograph(f"protocol-{variant}")
        protocols[variant] = [step.get_attribute("textContent") for step in page.all(".protocol .step")]
        assert len(protocols[variant]) < 60
        assert any("\N{MULTIPLICATION SIGN}40" in step for step in protocols[variant])
    assert any("(warps 8-11) free TMEM" in step for step in protocols["four_frees"])
    assert any("(warp 8) frees TMEM" in step for step in protocols["fixed"])
    assert any("(warps 4-7) arrive at barrier 1, for 256 threads" in step for step in protocols["fixed"])


@pytest.mark.parametrize("width", [1280, 800, 420])
def test_arrow_keys_move_between_steps_and_the_card_covers_none(page: Page, width: int) -> None:
    page.show(ssd("early_free"), width)
    steps = page.all(".finding .step")
    steps[0].click()
    for number, step in enumerate(steps[1:], 2):
        assert page.press(Keys.ARROW_DOWN) == step
        assert page.is_in_view(step)
        assert page.one(".finding .card.chosen").text.startswith(f"{number}. ")
    assert page.press(Keys.ARROW_UP) == steps[-2]
    assert "tmem_free(shared.tmem)" in page.one(".finding .card.chosen").text
    page.photograph(f"steps-{width}")
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [800, 420])
def test_a_hang_tells_its_cause_and_no_table_breaks_a_word(page: Page, width: int) -> None:
    page.show(report("tests/cases/nd_skipped_arrival.cu", "--block", "96", "--arch", "sm_90a"), width)
    page.photograph(f"hang-{width}")
    assert "warp 0: returns here without arriving, when enabled[0] is 0" in page.one(".finding").text
    assert "32 of 64 arrivals" in page.one(".waiters").text
    assert not page.all(".step.delayed")
    for table in page.all("table, dl"):
        assert not page.driver.execute_script(BROKEN_WORDS, table)


def test_each_finding_of_a_sweep_has_a_link_and_all_are_printed(page: Page) -> None:
    sweep = report("examples/ssd/four_frees.ptx", "--block", "384", "--arg", "2=1..3")
    page.show(sweep)
    page.photograph("sweep")
    targets = [link.get_dom_attribute("href") for link in page.all("nav a")]
    assert [target for target in targets if "launch" in target] == ["#launch-1", "#launch-2", "#launch-3"]
    assert len(targets) == 3 + len(page.all(".finding"))
    assert page.is_in_view(page.one(".key.delayed")) and page.is_in_view(page.one(".key.fails"))
    assert not page.one(targets[-1]).is_displayed()
    folded = base64.b64decode(page.driver.print_page())

    page.show(sweep, fragment=targets[-1])
    assert page.is_in_view(page.one(f"{targets[-1]} h2"))
    page.driver.execute_script("document.querySelectorAll('details.launch').forEach((each) => (each.open = true))")
    unfolded = base64.b64decode(page.driver.print_page())
    assert folded.count(b"/Type /Page\n") == unfolded.count(b"/Type /Page\n") > 3


def test_markup_in_the_source_stays_text(page: Page) -> None:
    markup = '</script><b id="forged">'
    source = Path("k.cu").resolve()
    source.write_text(f"__global__ void k(int *out) {{ *out = threadIdx.x; }} // {markup}\n")
    page.show(report(source, "--block", "64"))
    assert markup in page.one(".finding").text
    assert not page.all("#forged")

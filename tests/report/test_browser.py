"""The pages in a real browser."""

import json
import os
import shutil

import pytest

from featsieve.report.page import selection_page
from tests.report.pages import ODD_CLASSES, ODD_NAMES, widened

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PHONE = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.implicitly_wait(30)
        chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
        yield chrome


@pytest.fixture(scope="module")
def pages(odd, comparison, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    features = widened(odd.selector.explain(), 50_000)
    features.loc[len(features) - 1, "column"] = "<img src=last>"
    html = selection_page(odd.to_dict() | {"command": "featsieve select '<b>.csv'"}, features)
    (folder / "select.html").write_text(html, encoding="utf-8")
    comparison.to_html(folder / "compare.html")
    return {path.stem: path.as_uri() for path in folder.iterdir()}


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return browser.execute_script(script, selector)


def search(browser, query):
    field = browser.find_element("css selector", "#controls:not([hidden]) #search")
    field.clear()
    field.send_keys(query)
    return texts(browser, "#rows td:nth-child(2)")


@pytest.mark.parametrize("name", ["select", "compare"])
def test_no_error_no_request_and_no_sideways_scroll(browser, pages, name):
    browser.get_log("performance")
    browser.get(pages[name])
    search(browser, "1")
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    own = {r["request"]["url"] for r in requests if r["documentURL"] == pages[name]}
    assert own - {"data:,"} == {pages[name]}
    assert browser.get_log("browser") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE["width"]


def test_names_are_text(browser, pages):
    browser.get(pages["select"])
    assert set(ODD_NAMES) <= set(texts(browser, ".ranking td"))
    assert set(ODD_CLASSES) <= set(texts(browser, "svg text"))
    assert (len(texts(browser, "script")), texts(browser, "img")) == (1, [])


def test_the_search_finds_any_of_50_000_columns(browser, pages):
    browser.get(pages["select"])
    assert search(browser, "SRC=LAST") == ["<img src=last>"]
    assert texts(browser, "img") == []
    assert search(browser, "年龄") == ["年龄"]
    assert search(browser, "no such name") == []
    assert texts(browser, "#found") == ["Nothing matches."]
    browser.find_element("css selector", "button[value='among the best']").click()
    assert texts(browser, "#found") == ["Showing 7 of 7 found."]


def test_it_reads_without_javascript(browser, pages):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        browser.get(pages["select"])
        assert "年龄" in browser.find_element("css selector", "#rows").get_property("innerText")
        assert browser.find_element("css selector", "svg").is_displayed()
        assert not browser.find_element("id", "search").is_displayed()
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})

"""The pages in a real browser."""

import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from featsieve import LocalLDA, MICGini, Univariate, compare, evaluate
from featsieve.report.page import selection_page
from tests.report.pages import ODD_CLASSES, ODD_NAMES, QUICK, many_classes, quickly, widened
from tests.samples import clinic, planted

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PHONE, TABLET, LAPTOP = 390, 920, 1280
# What a phone's browser shows of a page at first, and the width inside A4's margins.
FIRST_SCREEN, PRINTED_WIDTH = 660, 688
PAGES = ["select", "compare", "clinic", "numeric", "classes", "blocks", "mic"]
LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        stop = pytest.fail if os.environ.get("FEATSIEVE_NEEDS_BROWSER") else pytest.skip
        stop("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.implicitly_wait(30)
        yield chrome


@pytest.fixture
def browser(chromium):
    emulate(chromium)
    chromium.get("about:blank")
    return chromium


@pytest.fixture(scope="module")
def pages(odd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    features = widened(odd.selector.explain(), 50_000)
    features.loc[len(features) - 1, "column"] = "<img src=last>"
    summary = odd.to_dict() | {"command": "featsieve select '<b>.csv'", "annotations": ["about"]}
    about = "Liver mRNA for interferon-gamma inducing factor, complete alternatively spliced cds"
    summary["charts"]["descriptions"] = {"</td>twin": about}
    html = selection_page(summary, features.assign(about=about))
    (folder / "select.html").write_text(html, encoding="utf-8")
    X, y = planted(n_rows=200, n_columns=1300)
    long = pd.DataFrame(1e5 * X[:, :40] + 1e6).add_prefix("a_long_name_without_any_space_" * 2)
    methods = {f"the best {n} by F": Univariate(n_features_to_select=n) for n in range(1, 9)}
    results = {
        "compare": compare(methods, long, y, **QUICK),
        "clinic": evaluate(Univariate(n_features_to_select=3, force="pulse"), *clinic(), **QUICK),
        "numeric": quickly(long, long.iloc[:, :3].sum(axis=1), n=30),
        "classes": quickly(*many_classes(), n=6),
        "blocks": evaluate(LocalLDA(n_features_to_select=2), *many_classes(12), **QUICK),
        "mic": evaluate(MICGini(n_features_to_select=3), long, y, **QUICK),
        "many_kept": quickly(np.flip(X, axis=1), y, n=1100, n_folds=0),
    }
    for name, result in results.items():
        result.to_html(folder / f"{name}.html")
    return {path.stem: path.as_uri() for path in folder.iterdir()}


def emulate(browser, width=PHONE, media="screen", theme="light"):
    size = {"width": width, "height": FIRST_SCREEN, "deviceScaleFactor": 1, "mobile": False}
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})


def visit(browser, page):
    browser.get("about:blank")  # a reload would keep the search
    browser.get(page)
    browser.find_element("css selector", "#controls:not([hidden])")


def click(browser, label):
    path = f"//section[@id='columns']//button[starts-with(., '{label}')]"
    browser.find_element("xpath", path).click()


def names(browser):
    return texts(browser, "#rows td:first-child")


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
    return browser.execute_script(script, selector)


def search(browser, query):
    field = browser.find_element("css selector", "#controls:not([hidden]) #search")
    field.clear()
    field.send_keys(query)
    return names(browser)


@pytest.mark.parametrize("name", ["select", "compare"])
def test_no_error_and_no_request(browser, pages, name):
    browser.get_log("performance")
    browser.get(pages[name])
    search(browser, "1")
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    own = {r["request"]["url"] for r in requests if r["documentURL"] == pages[name]}
    assert own - {"data:,"} == {pages[name]}
    assert browser.get_log("browser") == []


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


def test_a_phones_first_screen_names_the_kept_columns_and_says_how_good_they_are(browser, pages):
    visit(browser, pages["clinic"])
    assert texts(browser, ".kept-names li") == ["smoker", "marker", "pulse forced"]
    assert "the model tells which is which" in texts(browser, ".answer")[0]
    for name in ["clinic", "numeric", "classes", "compare", "many_kept"]:
        visit(browser, pages[name])
        box = browser.find_element("css selector", ".answer").rect
        assert texts(browser, ".kept-names li")
        assert box["y"] + box["height"] < FIRST_SCREEN


@pytest.mark.parametrize(
    ("name", "term"), [("clinic", "AUC"), ("numeric", "R²"), ("compare", "AUC")]
)
def test_terms_are_explained_where_they_first_appear(browser, pages, name, term):
    visit(browser, pages[name])
    text = browser.find_element("css selector", "body").text
    assert text.index(term) == text.index(f"{term} is ")
    assert text[: text.index("fold")].endswith("split into parts, or ")


def test_an_exact_name_comes_first_however_the_table_is_sorted(browser, pages):
    visit(browser, pages["many_kept"])
    assert search(browser, "x1")[0] == "x1"
    click(browser, "Column")
    click(browser, "Column")
    assert names(browser)[:3] == ["x1", "x1299", "x1298"]


def test_numbers_sort_as_numbers_over_all_rows(browser, pages):
    visit(browser, pages["many_kept"])
    click(browser, "Score")
    scores = [float(cell.replace("−", "-")) for cell in texts(browser, "#rows [data-label=Score]")]
    assert scores == sorted(scores)
    click(browser, "Rank")
    click(browser, "Rank")
    assert texts(browser, "#rows [data-label=Rank]")[:2] == ["1,300", "1,299"]


def test_filters_count_what_they_show(browser, pages):
    visit(browser, pages["many_kept"])
    assert texts(browser, "#controls button") == ["All (1,300)", "Kept (1,100)", "Dropped (200)"]
    for label, found in [("Kept", "1,000 of 1,100"), ("Dropped", "200 of 200")]:
        click(browser, label)
        assert texts(browser, "#found") == [f"Showing {found}."]
        assert set(texts(browser, "#rows [data-label=Verdict]")) == {label.lower()}


@pytest.mark.parametrize("follows_a_link", [False, True])
def test_the_table_survives_back_and_a_reload(browser, pages, follows_a_link):
    visit(browser, pages["many_kept"])
    click(browser, "Dropped")
    click(browser, "Column")
    before = search(browser, "x2")
    if follows_a_link:
        browser.find_element("link text", "Repeat it").click()
    browser.get(pages["clinic"])
    for step in (browser.back, browser.refresh):
        step()
        field = browser.find_element("css selector", "#controls:not([hidden]) #search")
        assert (field.get_property("value"), names(browser)) == ("x2", before)
    assert 0 < len(before) < 200


def test_every_kept_column_is_printed_whatever_the_search(browser, pages):
    visit(browser, pages["many_kept"])
    before = search(browser, "x12")
    count = "document.querySelectorAll('#rows tr.kept').length"
    browser.execute_script(f"addEventListener('beforeprint', () => window.printed = {count})")
    browser.execute_cdp_cmd("Page.printToPDF", {"pageRanges": "1"})
    assert (browser.execute_script("return printed"), names(browser)) == (1100, before)
    visit(browser, pages["many_kept"])
    emulate(browser, PRINTED_WIDTH, "print")
    assert browser.find_element("css selector", "#rows tr.kept:last-child").is_displayed()


@pytest.mark.parametrize("name", PAGES)
def test_no_table_is_cut_off_and_no_labels_collide(browser, pages, name):
    visit(browser, pages[name])
    for width in (PHONE, TABLET, LAPTOP):
        emulate(browser, width)
        assert browser.execute_script(LAYOUT_FAULTS) == []


@pytest.mark.parametrize("name", PAGES)
def test_chart_text_is_printed_at_7_points_or_more(browser, pages, name):
    visit(browser, pages[name])
    emulate(browser, PRINTED_WIDTH, "print")
    pixels = browser.execute_script(
        """return [...document.querySelectorAll("svg text")].map((text) => {
            const { a, b } = text.getScreenCTM();
            return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
        })"""
    )
    assert min(pixels) * 72 / 96 >= 7
    # A page that is too wide would be scaled down.
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PRINTED_WIDTH


def luminance(colour):
    parts = np.array(colour[colour.index("(") + 1 : -1].split(",")[:3], float) / 255
    linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(
    ("media", "theme", "is_dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_all_text_stands_out_from_the_page(browser, pages, name, media, theme, is_dark):
    emulate(browser, LAPTOP, media, theme)
    browser.get(pages[name])
    paper, *inks = browser.execute_script(
        """const all = (where, what) =>
            [...document.querySelectorAll(where)].map((element) => getComputedStyle(element)[what]);
        const inks = [...all("svg text", "fill"), ...all("h1, p, td, th, a, b, li", "color")];
        return [...all("body", "backgroundColor"), ...new Set(inks)]"""
    )
    assert (luminance(paper) < 0.05) == is_dark
    for ink in inks:
        low, high = sorted([luminance(ink), luminance(paper)])
        assert (high + 0.05) / (low + 0.05) >= 4.5, ink


def test_it_reads_without_javascript(browser, pages):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        browser.get(pages["select"])
        assert "年龄" in browser.find_element("css selector", "#rows").get_property("innerText")
        assert browser.find_element("css selector", "svg").is_displayed()
        assert not browser.find_element("id", "search").is_displayed()
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


@pytest.mark.parametrize("name", ["select", "compare"])
def test_every_chart_downloads_with_its_title(browser, pages, name, tmp_path):
    visit(browser, pages[name])
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    links = browser.find_elements("css selector", "a.download:not([hidden])")
    assert len(links) == len(texts(browser, "svg, template"))
    link, title = browser.find_element("css selector", "figure a"), texts(browser, "figure h3")[0]
    link.click()
    file = tmp_path / link.get_attribute("download")
    wait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
    wait(browser, 30).until(lambda _: file.exists() and file.stat().st_size)
    shown = [text.text for text in ElementTree.parse(file).iterfind(".//{*}text")]
    assert shown == [title, *texts(browser, "figure:first-child svg text")[: len(shown) - 1]]
    assert len(shown) > 3

import re

from benchmarks.harness import ROOT, Results
from benchmarks.page import SPEED, with_results

EMPTY = "".join(
    f"## {name}\n<!-- {name} -->\n<!-- end -->\n" for name in ("peers", "mic", "report")
)


def test_writing_results_replaces_only_their_own_rows_and_section():
    page = with_results(EMPTY, "mic", Results([["old", "1 s", "peer", "2 s", "2.0x"]], "old text"))
    page = with_results(page, "auto", Results([["other", "1 s", "peer", "3 s", "3.0x"]]))
    page = with_results(page, "mic", Results([["new", "1 s", "peer", "4 s", "4.0x"]], "new text"))
    assert re.findall(r"<!-- \w+ -->", page) == re.findall(r"<!-- \w+ -->", EMPTY)
    assert re.findall(r"\b(old|new|other)\b", page) == ["new", "other", "new"]


def test_the_page_has_results_of_every_speed_benchmark():
    page = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    for name, area in SPEED.items():
        assert (f"\n| {area} | " if area else f"<!-- {name} -->\n\n") in page, name

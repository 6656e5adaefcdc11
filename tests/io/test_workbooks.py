import zipfile

import numpy as np
import pandas as pd
import pytest

from featsieve.io.layout import Layout
from featsieve.io.reading import read_source


def visits(n_subjects=12):
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame(
        {
            "site": np.repeat(["north", "south"], n_subjects // 2),
            "who": [f"K{i}" for i in rng.permutation(n_subjects)],
            "income": rng.permutation(n_subjects) * 97 + 1000,
            "height": rng.normal(170, 9, n_subjects).round(2),
            "y": np.arange(n_subjects) % 2,
        }
    )
    table = subjects.loc[subjects.index.repeat(3)].reset_index(drop=True)
    return table.assign(visit=table.index % 3, level=rng.normal(size=len(table)).round(3))


@pytest.mark.parametrize(
    ("index", "target", "identifiers"),
    [
        (["who"], "y", ["who"]),
        (["site", "who", "income", "height", "y"], "y", ["who"]),
        (["site", "income", "height"], "y", []),
        (["who"], "who", []),
    ],
)
@pytest.mark.parametrize("margin", [0, 2])
def test_merged_cells_are_filled(index, target, identifiers, margin, tmp_path):
    table = visits().set_index([*index, "visit"])
    table.to_excel(path := tmp_path / "a.xlsx", startrow=margin, startcol=margin)
    source = read_source(path, Layout(), target=target)
    pd.testing.assert_frame_equal(source.frame, table.reset_index())
    assert source.identifiers == identifiers


def test_merged_cells_in_an_open_document(tmp_path):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("n") + cell("who"),
        cell(1) + cell("Ann", 'table:number-rows-spanned="2"'),
        cell(2) + "<table:covered-table-cell/>",
        cell(3) + cell("Bo"),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="Data">{body}'
            "</table:table></office:document-content>",
        )
    assert read_source(path, Layout()).frame["who"].tolist() == ["Ann", "Ann", "Bo"]

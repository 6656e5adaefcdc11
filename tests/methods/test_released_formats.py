"""Files that released versions saved must keep opening, and keep giving what they gave then.

Each was made from the nearest `rows.csv`, a seeded synthetic table. Never regenerate them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from featsieve import load
from featsieve.cli.main import main
from featsieve.errors import Wording, worded_for
from featsieve.results.saved import FORMAT_VERSION

SAVED = Path(__file__).resolve().parents[1] / "saved"


def test_the_current_version_has_files():
    assert list(SAVED.glob(f"version-{FORMAT_VERSION}/*.json"))


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.json")), ids=lambda path: path.stem)
def test_a_released_file_opens_whole(path, tmp_path):
    out = tmp_path / "out.csv"
    rows = next(file for folder in path.parents if (file := folder / "rows.csv").exists())
    for command in ("apply", "predict"):
        arguments = [command, path, rows, "--out", out, "--overwrite"]
        assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
        expected = pd.read_csv(path.with_suffix(f".{command}.csv"))
        pd.testing.assert_frame_equal(pd.read_csv(out), expected, atol=1e-6)
    selector = load(path)
    assert np.count_nonzero(selector.explain()["kept"]) == len(selector.required_) > 0
    assert selector.plot().axes


def test_a_version_1_file_is_saved_as_the_current_version_and_predicts_alike(tmp_path):
    old, rows = load(SAVED / "version-1/xgboost.json"), pd.read_csv(SAVED / "rows.csv")
    old.save(tmp_path / "selection.json")
    assert (
        json.loads((tmp_path / "selection.json").read_bytes())["format_version"] == FORMAT_VERSION
    )
    np.testing.assert_array_equal(load(tmp_path).predict_proba(rows), old.predict_proba(rows))


def test_the_reasons_of_a_version_1_file_keep_their_text_and_get_codes():
    path = SAVED / "version-1/mic-gini.json"
    inputs = json.loads(path.read_bytes())["selection"]["inputs"]
    with worded_for(Wording.COMMAND):
        explained = load(path).explain().set_index("column")
    for position, text in inputs["reasons"].items():
        assert explained.loc[inputs["names"][int(position)], "reason"] == text
    codes = {
        text.split(" (")[0]: code for text, code in explained[["reason", "reason_code"]].values
    }
    assert codes["redundant"] == "redundant"
    assert codes["no MIC beyond chance"] == "ruled_out"
    assert codes["kept to make up the count, though no MIC beyond chance"] == "make_up_the_count"
    assert set(explained.loc[explained["kind"] == "identifier", "reason_code"]) == {"identifier"}

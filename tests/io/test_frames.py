"""What a frame from `read_table` tells the selectors that the command would know."""

import pickle

import numpy as np
import pandas as pd
import pytest

from featsieve import InputError, LocalLDA, Univariate, read_table
from tests.cli.test_apply import run

Y = np.arange(30) >= 15
# Out of order and with wide steps, so no counter; but they give the class away.
CODES = np.random.default_rng(0).permutation(30) * 7 + 1000 * Y
GENES = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 4)) + Y[:, None]).add_prefix("g")


def turned(folder):
    GENES.set_axis(CODES).T.rename_axis("gene").to_csv(folder / "data.csv")
    pd.DataFrame({"patient": CODES, "y": Y}).to_csv(folder / "labels.csv", index=False)
    return {"transpose": True, "labels": folder / "labels.csv"}


def joined(folder):
    GENES.assign(tube=CODES).to_csv(folder / "data.csv", index=False)
    pd.DataFrame({"tube": CODES, "y": Y}).to_csv(folder / "labels.csv", index=False)
    return {"labels": folder / "labels.csv"}


def indexed(folder):
    GENES.assign(y=Y).set_axis(CODES).to_csv(folder / "data.csv")
    return {}


@pytest.mark.parametrize("save", [turned, joined, indexed])
def test_codes_that_name_the_rows_are_no_feature_unless_declared(save, tmp_path):
    frame = read_table(tmp_path / "data.csv", target="y", **save(tmp_path))
    X, y = frame.drop(columns="y")[2:], frame["y"][2:]
    (codes,) = set(X) - set(GENES)
    assert set(Univariate(n_features_to_select=5).fit(X, y).selected_) == set(GENES)
    assert Univariate(n_features_to_select=1, numeric=codes).fit(X, y).selected_ == [codes]


def test_a_column_named_sample_is_an_identifier_in_any_frame():
    selector = Univariate(n_features_to_select=5).fit(GENES.assign(sample=CODES), Y)
    assert set(selector.selected_) == set(GENES)


@pytest.mark.parametrize("key", [None, "patient"])
def test_labels_for_a_table_that_was_not_turned_ask_for_that(key, tmp_path):
    labels = turned(tmp_path)["labels"]
    with pytest.raises(InputError, match="transpose=True"):
        read_table(tmp_path / "data.csv", target="y", labels=labels, key=key)


def test_a_selection_from_python_asks_to_turn_a_new_file(tmp_path):
    turned(tmp_path)
    Univariate(n_features_to_select=2).fit(GENES, Y).save(tmp_path / "selection.json")
    arguments = ["apply", tmp_path, tmp_path / "data.csv", "--out", tmp_path / "out.csv"]
    assert "--transpose" in run(*arguments, code=2).stderr
    run(*arguments, "--transpose")
    assert len(pd.read_csv(tmp_path / "out.csv")) == 30


def test_blocks_above_the_header_can_be_passed_on(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,,b,,\n" + GENES.assign(y=Y).to_csv(index=False))
    frame = read_table(path, target="y")
    selector = LocalLDA(blocks=frame.attrs["blocks"]).fit(frame.drop(columns="y"), frame["y"])
    assert set(selector.block_scores_) == {"a", "b"}
    frame.to_parquet(tmp_path / "data.parquet")  # which stores the attributes as JSON
    assert b"featsieve.io" not in pickle.dumps(frame)

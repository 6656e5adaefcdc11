import json

import pandas as pd
import pytest
from click.testing import CliRunner

from featsieve import ReliefF, read_table
from featsieve.cli.main import main
from featsieve.io.formats import delimited
from tests.io.forms import FORMS, clinic

QUICK = ["--method", "relieff", "--no-evaluate", "--model", "logistic"]


def run(*arguments, code=0):
    result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def patients():
    ids = [f"{i:04d}" for i in range(60)]
    table = clinic().assign(ward=lambda f: f["ward"].replace({"north": "=北", "east": "-"}))
    table.loc[7, "outcome"] = None
    return pd.concat([pd.Series(ids, name="id"), table], axis=1)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    patients().to_csv(folder / "train.csv", index=False, sep=";", decimal=",")
    run(
        "select",
        folder / "train.csv",
        "--target",
        "outcome",
        *QUICK,
        "--keep",
        3,
        "--force",
        "ward",
        "--out",
        folder,
    )
    return folder


@pytest.mark.parametrize("block", [1 << 22, 300])
def test_the_training_file_gives_reduced_csv(block, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_A_COLUMN", 1)
    run("apply", trained / "selection.json", trained / "train.csv", "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (trained / "reduced.csv").read_bytes()


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_kept_values_survive_every_format(name, trained, tmp_path):
    run("apply", trained, trained / "train.csv", "--out", tmp_path / name)
    frame = read_table(tmp_path / name)
    assert {"id", "marker", "ward", "outcome"} < set(frame)
    pd.testing.assert_frame_equal(frame, patients()[frame.columns])
    if name.endswith("parquet"):
        assert pd.read_parquet(tmp_path / name)["marker"].dtype == float


@pytest.mark.parametrize("form", ["utf-16", "ods", "parquet", "thousands points"])
def test_predictions_need_only_the_required_columns_in_any_form(form, trained, tmp_path):
    required = json.loads((trained / "summary.json").read_text())["required"]
    FORMS[form](patients()[["id", *required][::-1]], tmp_path / "new")
    run("predict", trained, tmp_path / "new", "--out", tmp_path / "new.csv")
    run("predict", trained, trained / "train.csv", "--out", tmp_path / "old.csv")
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "old.csv").read_bytes()
    predicted = read_table(tmp_path / "new.csv")
    assert list(predicted) == ["id", "prediction", "probability_ill", "probability_well"]
    assert (predicted["prediction"] == clinic()["outcome"]).mean() > 0.7


def test_drift_warns_and_with_strict_writes_nothing(trained, tmp_path):
    patients().assign(marker=lambda f: f["marker"] * 100).to_csv(new := tmp_path / "new.csv")
    assert "'marker' is outside" in run("apply", trained, new, "--out", tmp_path / "a.csv").stderr
    run("predict", trained, new, "--out", tmp_path / "b.csv", "--strict", code=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "new.csv"]


def test_nothing_is_overwritten_unasked(trained, tmp_path):
    command = ["apply", trained, trained / "train.csv", "--out"]
    (out := tmp_path / "a.csv").write_text("mine")
    assert "--overwrite" in run(*command, out, code=2).stderr
    assert out.read_text() == "mine"
    run(*command, out, "--overwrite")
    assert "is an input" in run(*command, trained / "train.csv", "--overwrite", code=2).stderr


@pytest.mark.parametrize("as_array", [False, True])
def test_a_selection_from_python_applies_to_a_file(as_array, tmp_path):
    X = clinic()[["income", "marker", "noise"]]
    selector = ReliefF(n_features_to_select=1).fit(
        X.to_numpy() if as_array else X, clinic().outcome
    )
    selector.save(tmp_path / "s.json")
    X.to_csv(tmp_path / "new.csv", index=False, header=not as_array)
    run("apply", tmp_path / "s.json", tmp_path / "new.csv", "--out", tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv").iloc[:, 0].tolist() == X["marker"].tolist()


def test_genes_as_rows_with_labels_beside_them(tmp_path):
    table = clinic().drop(columns="ward").rename(index=lambda i: f"s{i}")
    genes = table.drop(columns="outcome").T
    genes.assign(role="a measure").to_csv(data := tmp_path / "genes.csv", index_label="gene")
    table["outcome"][::-1].to_csv(labels := tmp_path / "labels.csv", index_label="patient")
    out = tmp_path / "out"
    run(
        "select",
        data,
        "--transpose",
        "--labels",
        labels,
        "--target",
        "outcome",
        *QUICK,
        "--keep",
        1,
        "--out",
        out,
    )
    assert list(read_table(out / "reduced.csv")) == ["sample", "marker", "outcome"]
    assert read_table(out / "features.csv")["role"][0] == "a measure"
    run("apply", out, data, "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (out / "reduced.csv").read_bytes()


@pytest.mark.parametrize("command", ["apply", "predict"])
def test_a_column_that_training_lacked_is_copied_on_request(command, trained, tmp_path):
    codes = [f"0{i}" for i in range(60)]
    patients().assign(chart=codes).to_csv(new := tmp_path / "new.csv", index=False)
    run(command, trained, new, "--id", "chart", "--out", tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv", dtype=str)["chart"].tolist() == codes
    refusal = run(command, trained, new, "--id", "name", "--out", tmp_path / "b.csv", code=2)
    assert "no column 'name'" in refusal.stderr
    assert not (tmp_path / "b.csv").exists()

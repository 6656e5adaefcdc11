"""The `*_file` functions do what the command does."""

import inspect
import json
import pickle
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from featsieve import (
    DriftWarning,
    InputError,
    Univariate,
    apply_file,
    compare,
    compare_file,
    evaluate,
    inspect_file,
    load,
    predict_file,
    progress_bars,
    read_table,
    select_file,
)
from featsieve.cli.main import main
from featsieve.errors import Wording
from tests.cli.test_apply import run
from tests.samples import planted_frame

QUICK = {"target": "y", "method": "univariate", "model": "logistic", "folds": 2}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = planted_frame()
    frame = X.assign(patient_id=np.arange(len(X)) // 2, seen="2024-01-31", y=np.where(y, "a", "b"))
    frame.to_csv("t.csv", index=False, sep=";")
    return frame


def files_in(folder):
    def content(path):
        return files_in(path) if path.is_dir() else path.read_bytes()

    return {path.name: content(path) for path in Path(folder).iterdir()}


def test_select_writes_the_files_of_the_command_that_it_shows(monkeypatch):
    options = {"keep": 0.5, "ignore": "c4", "block": {"b": ["c2", "c3"]}, "no_group": True}
    result = select_file(Path("t.csv"), **QUICK, **options, set={"statistic": "f"}, out="r")
    written = files_in(result.folder)
    assert files_in(result.save("saved")) == written
    command = shlex.split(result.to_dict()["command"])
    Path("r").rename("python")
    monkeypatch.setattr(sys, "argv", command)
    assert run(*command[1:]).exit_code == 0
    assert files_in("r") == written
    assert result.explain().set_index("column").loc["c4", "reason"] == "ignored"


def test_nothing_is_written_unasked_and_nothing_is_overwritten():
    result = select_file("t.csv", **QUICK, keep=2)
    assert (result.folder, [path.name for path in Path().iterdir()]) == (None, ["t.csv"])
    pickle.loads(pickle.dumps(result)).save("r")
    with pytest.raises(InputError, match="Add overwrite=True"):
        result.save("r")
    again = select_file("r/reduced.csv", **QUICK, keep=1)
    with pytest.raises(InputError, match="is an input"):
        again.save("r", overwrite=True)


@pytest.mark.parametrize("function", [apply_file, predict_file])
def test_new_rows_are_written_as_by_the_command(function, table):
    folder = select_file("t.csv", **QUICK, keep=2, out=True).folder
    written = function(folder, "t.csv", out="python.csv", id=["c3"])
    run(function.__name__.removesuffix("_file"), folder, "t.csv", "--out=cli.csv", "--id=c3")
    assert (written.n_rows, written.path.read_text()) == (120, Path("cli.csv").read_text())
    table.assign(c0=table["c0"] * 1000 + 5000).to_csv("shifted.csv", index=False)
    with pytest.warns(DriftWarning, match="c0"):
        assert function(folder, "shifted.csv", out="shifted.parquet").warnings
    with pytest.raises(InputError, match=r"c0.*leave out strict=True"):
        function(folder, "shifted.csv", out="no.csv", strict=True)
    assert not Path("no.csv").exists()


def test_inspect_and_compare():
    printed = json.loads(run("inspect", "t.csv", "--target=y", "--json").stdout)
    found = inspect_file("t.csv", target="y")
    assert found | {"notes": []} == printed | {"notes": []}
    assert inspect_file("t.csv", header=None)["rows"] == 121
    result = compare_file("t.csv", **QUICK | {"method": ["univariate", "mrmr"]}, keep=2, out="c")
    assert json.loads(files_in("c")["summary.json"])["best"] == result.best


def test_a_table_larger_than_memory_is_screened():
    X, y = planted_frame(n_rows=400)
    noise = pd.DataFrame(np.random.default_rng(5).normal(size=(400, 300))).add_prefix("n")
    X.join(noise).assign(y=y).to_parquet("wide.parquet")
    result = select_file("wide.parquet", **QUICK, keep=2, max_memory="1MB")
    assert set(result.selected) == {"c0", "c1"}
    assert any("(max_memory=)" in note for note in result.notes)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, np.array, sparse.csr_array])
def test_a_result_from_memory_saves_the_same_files(container):
    X, y = planted_frame()
    result = evaluate(Univariate(n_features_to_select=2), container(X), y, model="logistic")
    assert set(files_in(result.save("r"))) == {*result._FILES, "figures"}
    reduced = pd.read_csv("r/reduced.csv")
    assert list(reduced) == [*load("r").selected_, "target"]
    kept = X.iloc[:, np.argsort(result.selector.ranking_)[:2]]
    np.testing.assert_allclose(reduced, np.c_[kept, y])


def test_a_comparison_from_memory_saves_and_so_does_each_of_its_results(table):
    X, y = table.drop(columns="y"), table["y"]
    result = compare([Univariate(n_features_to_select=2)], X, y, model="logistic", n_folds=2)
    assert set(files_in(result.save("c"))) == {"summary.json", "report.html", "figures"}
    reduced = pd.read_csv(result.evaluations["univariate"].save("r") / "reduced.csv")
    assert (reduced.columns[0], reduced.columns[-1]) == ("patient_id", "y")


@pytest.mark.parametrize("name", ["select", "compare", "apply", "predict", "inspect"])
def test_every_option_is_a_documented_keyword(name):
    function = globals()[f"{name}_file"]
    options = {parameter.name for parameter in main.commands[name].params} - {"data", "as_json"}
    assert options == inspect.signature(function).parameters.keys() - {"path"}
    assert all(f"\n{option} : " in function.__doc__ for option in options)


@pytest.mark.parametrize(
    "wrong", [{"keep": 0}, {"keep": 1.5}, {"folds": 2.5}, {"method": "best"}, {"group": ["a", "b"]}]
)
def test_a_wrong_value_is_refused_by_name(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))}= cannot be"):
        select_file("t.csv", **QUICK | wrong)


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="kepe"):
        select_file("t.csv", **QUICK, kepe=3)


def test_each_interface_names_its_own_way_to_override_a_guess(table):
    on_file = select_file("t.csv", **QUICK, keep=2)
    fitted = Univariate().fit(table.drop(columns="y"), table["y"])
    said = {
        "no_group=True": [*on_file.notes, *on_file.explain()["reason"]],
        "groups=False": [*fitted.notes_, *fitted.explain()["reason"]],
        "sep= overrides": read_table("t.csv").attrs["notes"],
    }
    for expected, messages in said.items():
        assert expected in " ".join(messages)
        assert "--" not in " ".join(messages)
    assert "use --no-group." in run("inspect", "t.csv", "--target=y").stderr


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Use --time day.", "Use time='day'."),
        ("Use --time 'visit day'.", "Use time='visit day'."),
        ("--header 3 would take it.", "header=3 would take it."),
        ("Say --day-first or --month-first.", "Say day_first=True or day_first=False."),
        ("Make it the group (--group).", "Make it the group (groups=)."),
        ("Add --transpose too.", "Add transpose=True too."),
        ("Use --decimal , or --decimal .", "Use decimal=',' or decimal='.'"),
        ("No column '--x' or a--b.", "No column '--x' or a--b."),
    ],
)
def test_flags_become_parameters(written, shown):
    assert (Wording.LIBRARY(written), Wording.COMMAND(written)) == (shown, written)


def test_bars_are_drawn_on_a_terminal_unless_hidden(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bars(False):
        select_file("t.csv", **QUICK)
    assert not capsys.readouterr().err
    select_file("t.csv", **QUICK)
    assert "Selecting" in capsys.readouterr().err

"""A column as people write it gives what its clean twin gives, by every way in."""

import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import sparse

from featsieve import GuessWarning, InputError, Univariate, evaluate, load, read_table
from featsieve.cli.main import main
from featsieve.data.missing_codes import missing_codes, suspect_columns

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.GuessWarning")


def bounded(share, spelling, decimal="."):
    def make(signal):
        value = np.exp(signal).round(3)
        limit = np.quantile(value, share).round(2)
        cells = [spelling.format(limit) if v <= limit else str(v) for v in value]
        return [cell.replace(".", decimal) for cell in cells], value.clip(limit)

    return make


def topped(signal):
    value = (10 + 2 * signal).round().clip(max=14)
    return ["> 14" if v == 14 else f"{v:g}" for v in value], value


def worded(share, *words):
    def make(signal):
        odd = np.arange(len(signal)) % 10 < 10 * share
        cells = np.where(odd, np.resize(words, len(signal)), signal.astype(str))
        return cells.tolist(), np.where(odd, np.nan, signal)

    return make


def infinite(signal):
    clean = signal.clip(*np.sort(signal)[[5, -3]])
    return np.where(signal == clean, signal, np.copysign(np.inf, signal - clean)), clean


def coded(codes, every, middle=50, spread=8):
    def make(signal):
        value, odd = (middle + spread * signal).round(1), np.arange(len(signal)) % every == 1
        return np.where(odd, np.resize(codes, len(signal)), value), np.where(odd, np.nan, value)

    return make


def ticked(ticks, blank=None):
    def make(signal):
        cells = [ticks[at % len(ticks)] if v > 1 else blank for at, v in enumerate(signal)]
        return cells, np.where(signal > 1, "yes", "no")

    return make


def genotyped(levels, dash):
    def make(signal):
        codes = np.digitize(signal, [0.2, 1.8])
        cells, clean = np.array(levels, object)[codes], np.array(list("pqr"), object)[codes]
        cells[::50], clean[::50] = dash, None
        return cells.tolist(), clean

    return make


TWINS = {
    "few below a limit": bounded(0.03, "<{}"),
    "most below a limit": bounded(0.8, "≤ {}"),
    "decimal comma": bounded(0.3, "<={}", ","),
    "above a limit": topped,
    "words": worded(0.3, "haemolysed", "see note", "n.d."),
    "mostly one word": worded(0.6, "ND"),
    "infinity": infinite,
    "-999": coded([-999], 15),
    "9999 in half": coded([9999], 2),
    "several codes": coded([-99, 998, 999], 7),
    "-9": coded([-9], 10),
    "an unusual code": coded([-12345], 10),
    "a code beside negative values": coded([-9999.9], 10, middle=0),
    "x or blank": ticked("x"),
    "ticks in two cases": ticked("xX", ""),
    "1 or blank": ticked([1.0], np.nan),
    "a word or blank": ticked(["pregnant"]),
    "genotypes": genotyped(["BB", "Bb", "bb"], "--"),
    "units": genotyped(["MM", "Mm", "mM"], "."),
    "alleles": genotyped(["Rh", "rH", "rh"], "./."),
}


def twins(name, n_rows=200):
    rng = np.random.default_rng(n_rows)
    y = rng.integers(0, 2, n_rows)
    noise = pd.DataFrame({"noise": rng.normal(size=n_rows).round(3)})
    odd, clean = TWINS[name]((rng.normal(size=n_rows) + 1.5 * y).round(3))
    return noise.assign(marker=odd), noise.assign(marker=clean), y


def fitted(X, y, **parameters):
    selector = Univariate(n_features_to_select=1, **parameters)
    return evaluate(selector, X, y, model="logistic", n_folds=0).selector


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result


def saved_as_csv(frame, path):
    frame.to_csv(path, index=False, sep="\t")
    return path


@pytest.mark.parametrize("n_rows", [120, 900])
@pytest.mark.parametrize("name", TWINS)
def test_frames_and_arrays_give_the_results_of_their_clean_twins(name, n_rows, tmp_path):
    odd, clean, y = twins(name, n_rows)
    expected = fitted(clean, y)
    assert expected.selected_ == ["marker"]
    decimal = {"decimal": ","} if name == "decimal comma" else {}
    read = read_table(saved_as_csv(odd[["marker"]].assign(y=y), tmp_path / "odd.tsv"), **decimal)
    for X in (odd, pl.from_pandas(odd), odd.to_numpy(), odd[["noise"]].join(read["marker"])):
        selector = fitted(X, y)
        np.testing.assert_allclose(selector.scores_, expected.scores_)
        selector.save(tmp_path / "selection.json")
        with warnings.catch_warnings(action="error"):
            found = load(tmp_path).predict_proba(X)
            alone = [selector.predict_proba(X[row : row + 1])[0] for row in range(3)]
        np.testing.assert_allclose(found, expected.predict_proba(clean), atol=1e-4)
        np.testing.assert_allclose(alone, found[:3])


@pytest.mark.parametrize("name", TWINS)
def test_the_command_gives_the_results_of_the_clean_twin(name, tmp_path):
    *frames, y = twins(name)
    probabilities = []
    for at, frame in enumerate(frames):
        path, out = saved_as_csv(frame.assign(y=y), tmp_path / f"{at}.tsv"), tmp_path / str(at)
        options = ["--method", "univariate", "--keep", 1, "--model", "logistic", "--no-evaluate"]
        run("select", path, "--target", "y", "--out", out, *options)
        assert load(out).selected_ == ["marker"]
        run("predict", out, path, "--out", out / "all.csv", "--strict")
        probabilities.append(pd.read_csv(out / "all.csv")["probability_1"])
        few = saved_as_csv(frame[:2], tmp_path / "few.tsv")
        run("predict", out, few, "--out", out / "few.csv", "--strict")
        np.testing.assert_allclose(
            pd.read_csv(out / "few.csv")["probability_1"], probabilities[-1][:2]
        )
    np.testing.assert_allclose(*probabilities, atol=1e-4)


@pytest.mark.parametrize("name", ["-999", "infinity", "1 or blank"])
def test_sparse_input_is_read_as_dense_input_is(name):
    odd, clean, y = twins(name)
    found = Univariate().fit(sparse.csr_array(odd.to_numpy()), y)
    np.testing.assert_allclose(found.scores_, Univariate().fit(clean, y).scores_)


def test_the_input_is_left_as_it_was():
    for name in ("-999", "infinity"):
        odd, _, y = twins(name)
        X = np.ascontiguousarray(odd)
        fitted(X, y).predict(X)
        np.testing.assert_array_equal(X, odd)


def test_codes_that_read_table_emptied_are_missing_in_new_rows_too(tmp_path):
    odd, clean, y = twins("-999")
    read = read_table(saved_as_csv(odd, tmp_path / "odd.tsv"))
    pd.testing.assert_frame_equal(read, clean)
    selector = fitted(read, y)
    np.testing.assert_allclose(selector.predict_proba(odd), selector.predict_proba(clean))


def test_a_code_can_be_kept(tmp_path):
    odd, _, y = twins("-999")
    path = saved_as_csv(odd, tmp_path / "odd.tsv")
    for selector in (
        fitted(odd, y, not_missing=-999),
        fitted(read_table(path, not_missing=-999), y),
    ):
        assert not any("-999" in note for note in selector.notes_)
    for options, n_missing in (((), 14), (("--not-missing", "-999"), 0)):
        summary = json.loads(run("inspect", path, "--json", *options).stdout)
        assert summary["columns"][1]["missing"] == n_missing


def test_what_is_declared_categorical_keeps_its_labels(tmp_path):
    X, y = pd.DataFrame({"stage": [*"12345", "other"] * 20}), [0, 1] * 60
    path = saved_as_csv(X, tmp_path / "stage.tsv")
    for selector in (
        fitted(X, y, categorical="stage"),
        fitted(X.astype("category"), y),
        fitted(read_table(path, categorical="stage"), y),
    ):
        assert set(selector.selection_.columns[0].levels) == {*"12345", "other"}


@pytest.mark.parametrize(
    "labels",
    [
        ["<30", "30-50", ">50"],
        ["<=50K", ">50K"],
        ["neg", "1+", "2+"],
        ["-", "+", "++"],
        ["2", "4", "more"],
    ],
)
def test_bands_and_grades_are_labels(labels, tmp_path):
    X = pd.DataFrame({"band": labels * 30})
    for frame in (X, read_table(saved_as_csv(X, tmp_path / "bands.tsv"))):
        levels = fitted(frame, np.arange(len(X)) % 2).selection_.columns[0].levels
        assert set(levels) == set(labels)


@pytest.mark.parametrize(("name", "options"), [("patient_id", ()), ("ward", ("--group", "ward"))])
def test_a_group_with_a_letter_is_not_lost_among_numbers(name, options, tmp_path):
    X = pd.DataFrame({name: [*map(str, range(20)), "17b", "17c"] * 3, "x": np.arange(66) / 7})
    summary = run("inspect", saved_as_csv(X, tmp_path / "wards.tsv"), "--json", *options)
    assert json.loads(summary.stdout)["columns"][0]["missing"] == 0


def test_levels_that_a_file_declares_are_never_numbers_or_missing(tmp_path):
    levels, path = [*"123456789", "more", "--"], tmp_path / "levels.arff"
    rows = [f"{level},{at % 2}" for at, level in enumerate(levels * 6)]
    header = f"@relation r\n@attribute n {{{','.join(levels)}}}\n@attribute y {{0,1}}\n@data"
    path.write_text("\n".join([header, *rows, ""]))
    frame = read_table(path)
    assert set(fitted(frame[["n"]], frame["y"]).selection_.columns[0].levels) == set(levels)
    column = json.loads(run("inspect", path, "--target", "y", "--json").stdout)["columns"][0]
    assert (column["kind"], column["missing"]) == ("categorical", 0)


def test_new_rows_of_other_words_are_refused():
    odd, _, y = twins("mostly one word")
    with pytest.raises(InputError, match="held numbers in training"):
        fitted(odd, y).predict(odd.assign(marker="high"))


def test_a_remark_does_not_undo_a_flag():
    odd, _, y = twins("x or blank")
    odd.loc[7, "marker"] = "gave up"
    selector = fitted(odd, y)
    assert selector.selected_ == ["marker"]
    assert set(selector.selection_.columns[0].levels) == {"(blank)", "x", "gave up"}
    answers = pd.DataFrame({"consent": ["yes"] * 150 + ["no"] * 2 + [None] * 48})
    assert set(fitted(answers, y).selection_.columns[0].levels) == {"no", "yes"}


def test_a_flag_takes_other_ways_to_say_yes_and_no():
    odd, clean, y = twins("x or blank")
    selector = fitted(odd, y)
    np.testing.assert_allclose(selector.predict_proba(clean), selector.predict_proba(odd))


@pytest.mark.parametrize("name", ["-999", "9999 in half", "words", "few below a limit"])
def test_a_target_is_read_as_a_column_is(name, tmp_path):
    odd, clean, _ = twins(name)
    X = pd.DataFrame({"x": clean["marker"].fillna(0) + clean["noise"]})
    known = clean["marker"].notna()
    train, test = X.index < 150, X.index >= 150
    results = [
        evaluate(
            Univariate(),
            X[rows & train],
            y[rows & train],
            model="logistic",
            test=(X[rows & test], y[rows & test]),
        ).summary()
        for y, rows in ((odd["marker"], True), (clean["marker"], known))
    ]
    assert results[0]["estimate"] == results[1]["estimate"]
    assert results[0]["test"] == results[1]["test"]
    path = saved_as_csv(X.assign(y=odd["marker"]), tmp_path / "target.tsv")
    options = ["--method", "univariate", "--model", "logistic", "--no-evaluate", "--json"]
    summary = run("select", path, "--target", "y", "--out", tmp_path / "out", *options)
    assert json.loads(summary.stdout)["rows"] == known.sum()


def test_many_numbered_classes_given_as_text_stay_classes():
    X, y = twins("-999")[1], (np.arange(200) % 40).astype(str)
    assert set(fitted(X, y).classes_) == set(y)


def test_a_code_among_classes_is_no_class():
    _, X, y = twins("-999")
    y[:6] = -99
    with pytest.warns(GuessWarning, match="Left out 6 rows"):
        assert fitted(X, y).classes_.tolist() == [0, 1]


def test_a_code_that_repeats_in_one_column_may_be_alone_in_another():
    odd, clean, y = twins("-999")
    odd.loc[0, "noise"], clean.loc[0, "noise"] = -999, np.nan
    np.testing.assert_allclose(fitted(odd, y).scores_, fitted(clean, y).scores_)


@pytest.mark.parametrize("seed", range(5))
def test_real_values_are_no_codes(seed):
    rng = np.random.default_rng(seed)
    gains = np.where(rng.random(2000) < 0.1, rng.lognormal(8.5, 0.8, 2000).round(), 0)
    for values in (
        np.append(gains, [99999] * 10),
        rng.integers(0, 100, 500),
        np.append(rng.integers(20, 50, 30), [77, 77]),
        np.append(rng.normal(50, 5, 100), -999),
        np.append(rng.normal(1000, 1, 100), [0] * 20),
        rng.choice([0, 99], 100),
        rng.choice([1, 2, 5000], 100),
    ):
        assert missing_codes(values.astype(float)) == ()


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_look_misses_no_column_with_a_code(seed):
    rng = np.random.default_rng(seed)
    X = (rng.normal(rng.uniform(-50, 200, 300), rng.lognormal(1, 2, 300), (60, 300))).round()
    codes = rng.choice([-9, -99, -999, 99, 999, 9999, -1234, 10**6], 300)
    X = np.where(rng.random(X.shape) < rng.random(300) ** 3, codes, X)
    with_codes = {at for at in range(300) if missing_codes(X[:, at])}
    assert len(with_codes) > 50
    assert with_codes <= set(suspect_columns(X, X.min(axis=0), X.max(axis=0)).tolist())


def test_consecutive_years_are_no_counter():
    years = np.arange(1950, 2020)
    X = np.column_stack([years, np.random.default_rng(0).normal(size=70)])
    assert Univariate().fit(X, years > 1990).selected_ == ["x0"]


def test_python_warns_of_columns_set_aside_on_a_guess_only():
    _, X, y = twins("-999")
    X = X.assign(n=np.arange(200), patient=np.arange(200) // 2)
    for call in (Univariate().fit, fitted):
        with pytest.warns(GuessWarning, match="'n': a running counter.*'patient': an identifier"):
            call(X, y)
    with warnings.catch_warnings(action="error"):
        Univariate(identifier="n").fit(X, y, groups="patient")

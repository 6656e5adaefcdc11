import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from featsieve import InputError, ReliefF, read_table
from featsieve.data.cells import terms_in
from featsieve.data.encoding import encode_table
from featsieve.data.kinds import Declared
from featsieve.data.preprocessing import Preprocessor
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.data.target import encode_target
from featsieve.workflows.inspection import inspect_table

RNG = np.random.default_rng(0)
DISTINCT = RNG.permutation(5000)[:100]


def kind_of(name, values, **declared):
    summary = inspect_table(pd.DataFrame({name: values}), None, Declared(**declared), Rows(False))
    return summary["columns"][0]["kind"]


@pytest.mark.parametrize(
    "name",
    ["id", "ID", "PassengerId", "patient", "Subject No", "patientid", "sample_id", "患者编号"],
)
def test_names_that_mark_an_identifier(name):
    assert kind_of(name, DISTINCT) == "identifier"
    assert kind_of(name, DISTINCT, numeric=name) == "numeric"


@pytest.mark.parametrize("name", ["patient_age", "ID2", "lipid", "BID", "width", "subject score"])
def test_distinct_integers_under_other_names_are_measurements(name):
    assert kind_of(name, DISTINCT) == "numeric"


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("arm_id", np.arange(100) % 3, "numeric"),
        ("id", RNG.normal(size=100), "numeric"),
        ("subject", np.append(np.zeros(90, int), np.arange(10)), "numeric"),
        ("n", np.arange(7, 107), "identifier"),
        ("patch", np.concatenate([np.arange(1, 70), np.arange(1, 32)]), "identifier"),
        ("hour", np.arange(100) % 24, "numeric"),
        ("code", [f"A-{n}" for n in DISTINCT], "identifier"),
        ("zip", [f"0{n % 12}" for n in DISTINCT], "categorical"),
        ("typed", [str(n / 7) for n in DISTINCT], "numeric"),
        ("remark", [f"the patient felt well on day {n}" for n in DISTINCT], "text"),
        ("visit", pd.date_range("2020-01-01", periods=100), "datetime"),
        ("flag", DISTINCT > 2000, "categorical"),
        ("same", ["a"] * 100, "constant"),
        ("blank", [None] * 100, "constant"),
    ],
)
def test_kinds(name, values, kind):
    assert kind_of(name, values) == kind


def test_counts_are_recognised_only_in_wide_mostly_zero_tables():
    def kinds(X):
        return {c["kind"] for c in inspect_table(X, None, Declared(), Rows())["columns"]}

    terms = RNG.poisson(0.15, (200, 80))
    assert kinds(terms) == kinds(sparse.csr_array(terms)) == {"count"}
    assert kinds(terms[:, :10]) == kinds(RNG.integers(0, 3, (200, 80))) == {"numeric"}


def test_the_runs_of_a_restarting_counter_can_be_the_groups():
    X = pd.DataFrame({"patch": np.r_[1:70, 1:32], "x": RNG.normal(size=100)})
    guessed, stated = (
        prepare_problem(X, DISTINCT % 2, Rows(g), Declared()) for g in (None, "patch")
    )
    assert guessed.data.groups is None
    assert np.bincount(stated.data.units).tolist() == [69, 31]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([0, 1, 1, 1], 1),
        ([1.0, 0.0, 1.0, 1.0], 1),
        ([-1, 1, 1, 1], 1),
        (["no", "Yes", "Yes", "Yes"], "Yes"),
        ([True, True, False, True], True),
        (["pass", "fail", "pass", "pass"], "fail"),
        ([1, 1, 2, 1], 2),
    ],
)
def test_the_positive_class(labels, positive):
    target = encode_target(pd.Series(labels), None)
    assert target.classes[1] == positive
    assert target.classes[target.y].tolist() == labels


@pytest.mark.parametrize(
    ("values", "n_classes"),
    [
        (np.arange(90) % 30, 30),
        (np.arange(93) % 31, 0),
        (np.arange(20), 0),
        (np.arange(90) % 3 / 2, 0),
    ],
)
def test_the_task(values, n_classes):
    classes = encode_target(pd.Series(values), None).classes
    assert (0 if classes is None else len(classes)) == n_classes


def test_several_labels_merge_into_the_positive_class():
    target = encode_target(pd.Series([0, 1, 2, 3, 0]), None, ["2", 3.0])
    assert (target.y.tolist(), target.classes.tolist()) == ([0, 0, 1, 1, 0], ["0|1", "2|3"])
    with pytest.raises(InputError, match="no class '7'"):
        encode_target(pd.Series([0, 1, 2]), None, 7)


def test_every_container_gives_the_same_table():
    expected = np.array([[1.5, 1, 0], [np.nan, 0, 2], [0, np.nan, 0]])
    columns = {"a": [1.5, None, 0.0], "b": ["y", "x", None], "c": [0, 2, 0]}
    frame = pd.DataFrame(columns)
    containers = [
        frame,
        frame.convert_dtypes(),
        frame.astype({"b": "category", "c": pd.SparseDtype(int, 0)}),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        pl.DataFrame(columns),
        sparse.coo_matrix(expected),
        np.ma.masked_invalid(expected),
    ]
    for container in containers:
        np.testing.assert_array_equal(encode_table(container).dense(), expected)


def test_terms():
    assert terms_in("Café's NO.1, 很好吃!") == ["café", "no", "很", "好", "吃", "很好", "好吃"]


def test_the_vocabulary_comes_from_the_training_rows_alone():
    X = pd.DataFrame({"note": ["common", "rare"] + ["common", "other"] * 9 + ["rare", "rare"]})
    selector = ReliefF(n_features_to_select=1.0, text="note")
    data = selector._prepare_data(X, np.arange(22) % 2, Rows()).data
    choice = selector.choose(data.take(np.arange(20)))
    assert set(data.table.names[choice.kept]) == {"note:common", "note:other"}


@pytest.mark.parametrize(
    ("parameters", "extras", "cause"),
    [
        ({"force": "agee"}, {}, "Did you mean 'age'"),
        ({"numeric": "sex"}, {}, "row 1 has 'F'"),
        ({"numeric": "age", "categorical": "a*"}, {}, "declared both"),
        ({"blocks": {"p": "age", "q": "*"}}, {}, "both block"),
        ({"n_neighbors": 0}, {}, "at least 1"),
        ({}, {"sample_weight": [1, 1, -1, 1]}, "row 3 is -1"),
        ({}, {"time": "sex"}, "number or a date"),
        ({}, {"groups": [1, 2]}, "4 rows but group has 2"),
    ],
)
def test_bad_input_names_its_cause(parameters, extras, cause):
    X = pd.DataFrame({"age": [30, 40, 50, 65], "sex": list("FMFM")})
    with pytest.raises(InputError, match=cause):
        ReliefF(**parameters).fit(X, [0, 1, 1, 0], **extras)


@pytest.mark.parametrize("name", ["USUBJID", "PTID", "id_paciente", "StudySubject", "Unnamed: 0"])
def test_subject_columns_of_clinical_exports(name):
    assert kind_of(name, DISTINCT % 20) == "identifier"


def test_long_codes_are_no_text_and_decimal_codes_stay_apart():
    assert kind_of("key", [f"{n:08d}-aaaa-bbbb-cccc-{n:012d}" for n in DISTINCT]) == "identifier"
    codes = pd.Series(["250.1", "250.10", "250.1"], dtype="category")
    assert encode_table(codes).dense()[:, 0].tolist() == [0, 1, 0]


def test_a_counter_may_skip(data_dir):
    frame = read_table(data_dir / "imbalanced/oil-spill.csv")
    problem = prepare_problem(frame.iloc[:, :-1], frame.iloc[:, -1], Rows("x0"), Declared())
    assert problem.schema.kinds.tolist() == ["identifier"] + ["numeric"] * 48
    assert problem.data.units.max() + 1 == 9


def test_tuples_and_integers_name_columns_and_times_may_be_iso_text():
    X = pd.DataFrame(
        RNG.normal(size=(40, 2)), columns=pd.MultiIndex.from_product([["a"], ["x", "y"]])
    )
    assert ReliefF(n_features_to_select=1).fit(X, X["a", "y"] > 0).selected_ == [("a", "y")]
    X = pd.DataFrame(
        {7: np.arange(40) // 4, 8: ["2020-02-01", "2019-12-31"] * 20, 9: DISTINCT[:40]}
    )
    data = prepare_problem(X, DISTINCT[:40] % 2, Rows(groups=7, time=8), Declared()).data
    assert (data.units.max(), data.times[:2].tolist(), data.n_columns) == (9, [1, 0], 1)


def test_the_design_of_a_sparse_table_is_that_of_the_dense_one():
    values = RNG.normal(3, 1, (60, 6)) * (RNG.random((60, 6)) < np.linspace(0.1, 1, 6))
    values[RNG.random((60, 6)) < 0.1] = np.nan
    expected = StandardScaler().fit_transform(
        np.where(np.isnan(values), np.nanmedian(values, 0), values)
    )
    for table in map(encode_table, (values, sparse.csr_array(values))):
        np.testing.assert_allclose(Preprocessor.fit(table).apply(table), expected)

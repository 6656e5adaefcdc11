"""Rows that are not what they seem."""

import csv

import numpy as np
import pandas as pd
import pytest

from featsieve import InputError
from featsieve.io.formats import delimited
from featsieve.io.layout import Layout
from featsieve.io.streaming import read_like
from tests.io.forms import clinic, lines


@pytest.fixture(params=[False, True], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 500)
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_A_COLUMN", 1)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("column", ["age", "ward", "outcome"])
@pytest.mark.parametrize("rows", [[9, 10], [9, 40]])
def test_ditto_marks_are_refused_with_their_row(rows, column, end, read):
    table = clinic().astype(object)
    table.loc[rows, column] = "DITTO"
    with pytest.raises(InputError, match=r"table\.csv: Row 11 opens a quote"):
        read(end.join(lines(table)).replace("DITTO", '"') + end)


def test_prose_over_several_lines_is_one_cell(read):
    prose = [
        f"Well, number {i}\nis fine, I think\nyes, good" if i % 3 else "Bad" for i in range(30)
    ]
    for y in ([0, 1] * 15, ["good", "bad"] * 15):
        table = pd.DataFrame({"review": prose, "y": y})
        pd.testing.assert_frame_equal(read(table.to_csv(index=False).rstrip()).frame, table)


@pytest.mark.parametrize("seed", range(4))
def test_a_second_header_in_another_order_is_followed(seed, blocks, read):
    table, rng = clinic(), np.random.default_rng(seed)
    parts = [table[:20], table[20:45][rng.permutation(table.columns)], table[45:]]
    source = read("".join(part.to_csv(index=False) for part in parts))
    pd.testing.assert_frame_equal(source.frame, table)
    assert any("Row 22 has the header's names in another order" in note for note in source.notes)


def test_a_second_header_with_other_names_is_refused(read):
    parts = [clinic()[:20], clinic()[20:].rename(columns={"marker": "dose"})]
    with pytest.raises(InputError, match=r"Row 22 is a second header.*'dose', 'marker'"):
        read("".join(part.to_csv(index=False) for part in parts))


def test_values_that_are_column_names_are_data(read):
    rng = np.random.default_rng(0)
    table = pd.DataFrame([rng.permutation(list("abcde")) for _ in range(20)], columns=list("abcde"))
    table = table[(table != table.columns).any(axis=1)]
    assert read(table.to_csv(index=False), header=1).frame.equals(table)


@pytest.mark.parametrize("cut", range(1, len(lines(clinic())[-1])))
def test_a_file_cut_inside_its_last_row_is_noticed(cut, read):
    text = "\n".join(lines(clinic()))[:-cut]
    if cut == len("well"):
        assert any("not cut off" in note for note in read(text).notes)
    else:
        with pytest.raises(InputError, match=r"row 61.*cut off"):
            read(text)


@pytest.mark.parametrize("footer", ["", "\nSource: the ward's books", "\nTotal,1.5"])
def test_a_whole_file_needs_no_last_line_break(footer, blocks, read):
    source = read("\n".join(lines(clinic())) + footer)
    pd.testing.assert_frame_equal(source.frame, clinic())
    assert not any("cut off" in note for note in source.notes)


def spectra():
    """They rise throughout, as a scale does."""
    rng = np.random.default_rng(0)
    values = rng.uniform(1, 2, (30, 1)) + np.outer(rng.uniform(1, 2, 30), np.linspace(0, 1, 40))
    table = pd.DataFrame(values.round(5), columns=[str(900 + 2 * j) for j in range(40)])
    return table.assign(fat=rng.uniform(5, 40, 30).round(1))


@pytest.mark.parametrize("last", ["", "fat", "%"])
@pytest.mark.parametrize("target", ["fat", "last"])
@pytest.mark.parametrize("sep", [",", ";"])
def test_a_second_scale_above_spectra_is_no_sample(last, target, sep, read):
    header, *body = lines(spectra())
    wavenumbers = ",".join([*(f"{1e7 / (900 + 2 * j):.1f}" for j in range(40)), last])
    text = "\n".join([header, wavenumbers, *body, ""])
    source = read(text.translate(str.maketrans(",.", ";,")) if sep == ";" else text, target=target)
    pd.testing.assert_frame_equal(source.frame, spectra())


def test_a_rising_spectrum_is_a_sample(read):
    pd.testing.assert_frame_equal(read(spectra().to_csv(index=False)).frame, spectra())
    assert len(read(spectra().to_csv(index=False, header=False)).frame) == 30


@pytest.mark.parametrize("name", ["date", "Visit date", "admission_date", "StartDate", "DOB"])
def test_serials_under_the_name_of_a_date(name, read):
    text = f"{name},n\n45292,1\n45293.5,2\n,3\n2024-03-01,4\n"
    expected = pd.to_datetime(
        ["2024-01-01", "2024-01-02 12:00", None, "2024-03-01"], format="mixed"
    )
    assert read(text).frame[name].tolist() == expected.tolist()
    assert read(text, numeric=(name,)).frame[name][0] == 45292


@pytest.mark.parametrize(
    ("name", "value"), [("sales_to_date", 45292), ("updates", 45292), ("date", 2024)]
)
def test_other_numbers_are_no_dates(name, value, read):
    assert read(f"{name},n\n{value},1\n{value},2\n").frame[name].tolist() == [value] * 2


def test_serials_in_a_column_that_held_dates_in_training(read, tmp_path):
    layout = read("seen,y\n2024-01-05,a\n2024-01-06,b\n").layout
    (path := tmp_path / "new.csv").write_text("seen,y\n45292,a\n")
    (batch,) = read_like(path, layout, Layout(), required=["seen"])
    assert batch.frame["seen"].tolist() == [pd.Timestamp(2024, 1, 1)]


def as_r_writes(labels):
    rows = (f'"{i}",{i / 7:.2f},{label}' for i, label in enumerate(labels, 1))
    return "\n".join(['"","level","y"', *rows, ""])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (['"no"', '"yes"', "NA"], {"no", "yes"}),
        (["TRUE", "FALSE", "NA"], {"TRUE", "FALSE"}),
        (['"EU"', '"NA"', "NA"], {"EU", "NA"}),
    ],
)
def test_a_bare_na_among_quoted_labels_is_missing(labels, classes, blocks, read):
    y = read(as_r_writes(labels * 30), target="y").frame["y"]
    assert (set(y.dropna()), y.isna().sum()) == (classes, 30)


def test_a_bare_na_in_a_file_of_labels_is_missing(read, tmp_path):
    (labels := tmp_path / "labels.csv").write_text('"id","y"\n"a","no"\n"b",NA\n"c","yes"\n')
    frame = read("id,n\na,1\nb,5\nc,2\n", target="y", labels=str(labels)).frame
    assert frame["y"].isna().tolist() == [False, True, False]


def test_a_bare_na_can_be_a_class(read):
    assert read(as_r_writes(["EU", "NA"] * 9), target="y").frame["y"].notna().all()
    text = as_r_writes(['"EU"', "NA"] * 9)
    assert read(text, target="y", not_missing=("NA",)).frame["y"].notna().all()


def test_one_column_of_quoted_text_is_not_unwrapped(read):
    table = pd.DataFrame({"name": ['Ann, "Annie"', "Bo, B", "Cy, C"]})
    assert read(table.to_csv(index=False, quoting=csv.QUOTE_ALL)).frame.equals(table)

import pandas as pd
import pytest

from featsieve import InputError
from featsieve.io.formats import delimited
from featsieve.io.layout import Layout
from featsieve.io.streaming import read_like
from tests.io.forms import FORMS, clinic


@pytest.fixture
def later(tmp_path):
    """Read the given text like a training source."""

    def read_later(training, text, required, optional=()):
        (path := tmp_path / "later.csv").write_text(text, encoding="utf-8")
        (source,) = read_like(path, training.layout, Layout(), required=required, optional=optional)
        return source

    return read_later


@pytest.mark.parametrize("form", FORMS)
def test_a_later_file_may_be_saved_in_any_form(form, read, tmp_path, monkeypatch):
    training = read(clinic().to_csv(index=False, sep=";", decimal=","), target="outcome")
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 700)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_A_COLUMN", 1)
    FORMS[form](clinic(), path := tmp_path / "later")
    required = ["noise", "ward", "income"]
    batches = read_like(path, training.layout, Layout(), required=required)
    frame = pd.concat([batch.frame for batch in batches], ignore_index=True)
    pd.testing.assert_frame_equal(frame, clinic()[required])


def test_kinds_and_spellings_are_those_of_training(read, later):
    training = read("code,ward,when\n007,North,31/01/2024\n123,South,01/02/2024\n")
    source = later(training, "WHEN,ward,code\n03/04/2024,north,123\n", ["code", "ward", "when"])
    assert source.frame.iloc[0].tolist() == ["123", "North", pd.Timestamp(2024, 4, 3)]
    assert source.original(["ward"])["ward"].tolist() == ["north"]


def test_a_headerless_file_may_lack_the_target(read, later):
    training = read("a,1.5,7\nb,2.5,3\na,3.5,9\n", target="x0")
    assert later(training, "4.5,8\n", ["x2"], ["x0"]).frame["x2"].tolist() == [8]
    assert later(training, "b,4.5,8\n", ["x2"], ["x0"]).target == "x0"
    with pytest.raises(InputError, match="needs the same 3"):
        later(training, "1,4.5,8,2\n", ["x2"])


def test_a_turned_table_is_turned_again(read, later):
    training = read("gene,s1,s2\nG1,1,2\nG2,3,4\n", transpose=True)
    assert later(training, "gene,t1\nG2,9\nG1,8\n", ["G1"]).frame["G1"].tolist() == [8]
    assert later(training, "G2,G1\n9,8\n", ["G1"]).frame["G1"].tolist() == [8]


def test_svmlight_need_not_mention_every_column(read, later):
    training = read("1 1:2 9:3\n0 2:1\n")
    assert later(training, "1 1:5\n", ["x9", "x1"]).frame.iloc[0].tolist() == [0, 5]


def test_another_table_is_refused(read, later):
    training = read("age,size\n1,2\n")
    with pytest.raises(InputError, match=r"lacks 1 required column: 'age'.*rename 'ages'"):
        later(training, "ages,size\n1,2\n", ["age"])
    with pytest.raises(InputError, match="held numbers in training"):
        later(training, "age,size\nold,2\nyoung,3\n", ["age"])

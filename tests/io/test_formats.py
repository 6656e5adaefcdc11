import bz2
import gzip
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from featsieve import InputError, read_table
from featsieve.io import limits
from featsieve.io.formats import delimited
from featsieve.runtime import memory
from tests.io.forms import FORMS, clinic, workbook


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form, tmp_path):
    FORMS[form](clinic(), tmp_path / "table")
    frame = read_table(tmp_path / "table")
    keeps_integers = not any(word in form for word in ("arff", "sav", "dta", "xpt"))
    pd.testing.assert_frame_equal(frame, clinic(), check_exact=True, check_dtype=keeps_integers)


@pytest.mark.parametrize("form", ["crlf", "cr", "all quoted", "empty rows", "decimal comma"])
def test_block_size_changes_nothing(form, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 97)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_A_COLUMN", 1)
    table = clinic()
    FORMS[form](table, tmp_path / "table")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table"), table)


def test_a_block_never_ends_inside_quotes(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 97)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_A_COLUMN", 1)
    table = clinic().replace("north", 'the "north",\n\nupstairs')
    table.to_csv(tmp_path / "table.csv", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table)


@pytest.mark.parametrize(
    ("encoding", "names", "labels"),
    [
        ("gbk", ["年龄", "类别"], ["阳性", "阴性"]),
        ("gbk", ["age", "ill"], ["是", "否"]),
        ("cp932", ["年齢", "クラス"], ["陽性", "陰性"]),
        ("cp1251", ["возраст", "класс"], ["болен", "здоров"]),
        ("cp1252", ["Größe", "Variété"], ["café", "thé"]),
        ("utf-16", ["年龄", "Größe"], ["да", "no"]),
    ],
)
def test_encodings(encoding, names, labels, read):
    table = pd.DataFrame(dict(zip(names, [np.arange(400) / 8, labels * 200], strict=True)))
    frame = read(table.to_csv(index=False).encode(encoding)).frame
    pd.testing.assert_frame_equal(frame, table)


def test_an_accent_far_down_a_file(read):
    assert read("a,b\n" + "1,x\n" * 100_000 + "2,é\n").frame["b"].iloc[-1] == "é"


def test_standard_input(monkeypatch):
    packed = gzip.compress(clinic().to_csv(index=False).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    pd.testing.assert_frame_equal(read_table("-"), clinic())


def test_sheets_by_name_and_number(tmp_path):
    workbook(clinic(), path := tmp_path / "book.xlsx")
    assert read_table(path, sheet="data").shape == read_table(path, sheet=2).shape == (60, 6)
    with pytest.raises(InputError, match=r"no sheet 'Dat'. Use one of 'About', 'Data'"):
        read_table(path, sheet="Dat")


def test_a_zip_of_several_files_needs_a_choice(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "two.zip", "w") as archive:
        archive.writestr("train.csv", "a,b\n1,2\n")
        archive.writestr("test.csv", "a,b\n3,4\n")
    with pytest.raises(InputError, match=r"'train\.csv', 'test\.csv'"):
        read_table(path)
    assert read_table(path, sheet="test.csv")["a"].tolist() == [3]


def test_matlab(tmp_path):
    X = np.arange(6.0).reshape(3, 2)
    savemat(path := tmp_path / "a.mat", {"Y": np.array(["on", "off", "on"], object), "X": X})
    expected = {"x0": [0, 2, 4], "x1": [1, 3, 5], "Y": ["on", "off", "on"]}
    assert read_table(path).to_dict("list") == expected
    savemat(path, {"fea": sparse.csc_array(X.T), "gnd": [[1], [2], [1]]})
    assert read_table(path, transpose=True)["x1"].tolist() == [1, 3, 5]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_damaged_matlab_file_gets_an_error(compressed, tmp_path):
    savemat(path := tmp_path / "a.mat", {"X": np.eye(3)}, do_compression=compressed)
    assert read_table(path).shape == (3, 3)
    data = bytearray(path.read_bytes())
    data[176 - 20 * compressed] ^= 0xF0  # The type of the values, which SciPy does not check.
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"a\.mat is not a readable MATLAB file"):
        read_table(path)


def test_a_large_sparse_file_stays_sparse(tmp_path):
    X = sparse.random_array((2100, 2000), density=0.002, rng=0, format="csr")
    dump_svmlight_file(X, np.arange(2100) % 2, str(path := tmp_path / "big"), zero_based=False)
    frame = read_table(path)
    assert frame.memory_usage().sum() < 1e6
    assert list(frame.columns[[0, -1]]) == ["x1", "label"]
    assert frame["x1"].dtype == pd.SparseDtype(float, 0)
    np.testing.assert_allclose(frame.iloc[:, :-1].sparse.to_coo().toarray(), X.toarray())


def test_a_query_of_svmlight_is_an_identifier(read):
    source = read("1 qid:7 1:2\n0 qid:7 2:1\n1 qid:9 1:3\n", target="label")
    assert (source.frame["qid"].tolist(), source.identifiers) == ([7, 7, 9], ["qid"])
    assert read("1 1:2\n0 2:1\n").identifiers == []


def test_arff_dates_strings_and_declared_categories(read):
    frame = read(
        "@relation r\n@attribute 'the day' date 'yyyy-MM-dd'\n@attribute note string\n"
        "@attribute grade {1,2,3}\n@attribute n integer\n@data\n"
        "2024-01-31,'très bien',3,1.5\n2024-02-01,?,?,2\n"
    ).frame
    assert frame["the day"].tolist() == [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1)]
    assert (frame["note"][0], frame["grade"][0], frame["n"][0]) == ("très bien", 3, 1.5)
    assert frame["grade"].dtype == "category"
    assert frame.iloc[1].isna().tolist() == [False, True, True, False]


def test_parquet_keeps_long_identifiers_beside_a_missing_value(tmp_path):
    ids = pd.array([1234567890123456789, None, 1234567890123456788], "Int64")
    pd.DataFrame({"id": ids, "n": pd.array([1, None, 3], "Int64")}).to_parquet(tmp_path / "a")
    frame = read_table(tmp_path / "a")
    assert frame["id"].dropna().tolist() == ["1234567890123456789", "1234567890123456788"]
    assert frame["n"].dtype == float


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"\n\n", {}, "holds no table"),
        (b"a,b\n", {}, "no rows of data"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", {}, "Row 3 has 3 cells"),
        (b"a,b\n1,5,2,5\n3,5,4,5\n", {}, "Row 1 has 2 names"),
        (b'a,b\n1,x\n2,"y\n3,z\n4,z\n', {}, "Row 3 opens a quote"),
        (b'{"a": [1, 2]}', {}, "not a table"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), {}, r"R data file.*write\.csv"),
        (b"\x89HDF\r\n\x1a\n\0", {}, "HDF5"),
        (b"SQLite format 3\0", {}, "is a database"),
        (pickle.dumps([1]), {}, "pickle"),
        (b"$FL2@(#) SPSS", {}, "not a readable SPSS file"),
        (b"a,b\n" + b'"1,234",x\n' * 3, {}, "decimal comma"),
        (bz2.compress(b"a,b\n1,2\n" * 99)[:-12], {}, "cannot be read"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:10] + b"\xff" * 30, {}, "cannot be read"),
        (bytes(range(256)) * 9, {}, "is not text"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-12], {}, "cannot be read"),
        (b"a,b\n1,\xe9\n", {"encoding": "utf-8"}, "do not fit its encoding"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "no encoding 'klingon'"),
        (b"a,b\n1,2\n", {"sheet": "Data"}, "sheet= does not apply"),
        (b"a,b\n1,2\n", {"names": "a"}, "only with transpose=True"),
        (b"a,b\n1,2\n", {"header": 9}, "Row 9 is empty"),
        (b"age,b\n1,2\n", {"target": "agee"}, "Did you mean 'age'"),
        (b"age,b\n1,2\n", {"ignore": ("agee",)}, "Did you mean 'age'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(content, options, message, read):
    with pytest.raises(InputError, match=message) as error:
        read(content, **options)
    assert "table.csv" in str(error.value) or "klingon" in message


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(gzip.compress(b"0,0\n" * 1_000_000))
    monkeypatch.setattr(limits, "MAX_COLUMNS", 10)
    with pytest.raises(InputError, match="20 columns, over the limit of 10"):
        read(",".join("a" * 20) + "\n" + ",".join("1" * 20))
    monkeypatch.setattr(memory, "memory_limit", lambda: 10_000)
    with pytest.raises(InputError, match="GB of memory"):
        read("a,b\n" + "1,2\n" * 1000)

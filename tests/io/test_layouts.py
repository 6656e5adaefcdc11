import pandas as pd
import pytest

from featsieve import InputError, read_table

GENES = """description,gene,s1,call,s2,call,s3,call
a kinase,G1,1.5,P,2.5,A,3.5,P
a kinase,G2,10,A,20,A,30,P
"""


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("1.5,2,a\n3.5,4,b\n5,6,a\n", "x0 x1 x2", 3),
        ("?,2,a\n3.5,4,b\n5,6,a\n", "x0 x1 x2", 3),
        ("1,,,,\n2,3,4,5,6\n7,8,9,1,2\n", "x0 x1 x2 x3 x4", 3),
        ("oops,2,7,4\n3,4,1,0\n5,6,2,1\n", "x0 x1 x2 x3", 3),
        ("x,s,p\nb,s,e\nx,y,e\nx,s,p\nb,s,p\n", "x0 x1 x2", 5),
        ("cap,skin,kind\nb,s,e\nx,y,e\nx,s,p\n", "cap skin kind", 3),
        ("0,1,2\n5,1,7\n3,2,2\n", "0 1 2", 2),
        ("0,1,2,0\n5,1,7,1\n3,2,2,0\n", "0 1 2 0.1", 2),
        ("id,400,402,404\na,0.5,0.1,0.7\nb,0.3,0.9,0.2\n", "id 400 402 404", 2),
        ("2019,2020,2021,label\n5,1,7,a\n3,8,2,b\n", "2019 2020 2021 label", 2),
        (",a,b\n0,1,2\n1,3,4\n", "x0 a b", 2),
        ("a b\n1 5 2\n2 3 4\n", "x0 a b", 2),
        ("a,a,a.1\n1,2,3\n", "a a.2 a.1", 1),
        ("a,b\n1,2\nunknown,3\n4,5\n", "a b", 3),
        ("a,b,c\nNA,NA,x\n1,2,y\n4,5,x\n", "a b c", 3),
        ("a,b,c,d,e\n1,,,,\n,2,,,\n,,3,,x\n", "a b c d e", 3),
        ("size\n1\n2\n", "size", 2),
        ("kind,n\ntotal,1\npart,2\ntotal,3\n", "kind n", 3),
    ],
)
def test_the_header_is_found(text, names, n_rows, read):
    frame = read(text).frame
    assert (list(frame.columns), len(frame)) == (names.split(), n_rows)


def test_the_header_can_be_stated(read):
    text = "5,7\n1,2\n3,1\n"
    assert read(text, header=2).frame.to_dict("list") == {"1": [3], "2": [1]}
    assert len(read("a,b\nc,d\n", header="none").frame) == 2


def test_only_a_sparse_upper_row_names_blocks(read):
    table = "id,a,b,c,d,y\n1,2,3,4,5,0\n2,1,1,5,2,1\n"
    blocks = read(",Voice,,Gait,,\n" + table, target="y").blocks
    assert blocks == {"Voice": ["a", "b"], "Gait": ["c", "d"]}
    assert read("X0,X1,X2,X3,X4,Y\n" + table).blocks == {}
    assert read("A study,,,,,\n" + table).blocks == {}


def test_the_target_is_found_despite_case_and_padding(read):
    assert read("a, Class \n1,2\n", target="class").target == "Class"
    assert read("a,b\n1,2\n", target="last").target == "b"
    assert read("last,b\n1,2\n", target="last").target == "last"


def test_ignoring_spares_the_target_and_prefers_exact_names(read):
    source = read("a,Class-1,Class-2\n1,2,3\n", target="Class-1", ignore=("Class-*",))
    assert (list(source.frame), source.ignored) == (["a", "Class-1"], ["Class-2"])
    assert list(read("x[0],x0\n1,2\n", ignore=("x[0]",)).frame) == ["x0"]


def test_genes_as_rows(read):
    source = read(GENES, transpose=True, ignore=("call",))
    assert source.frame.to_dict("list") == {
        "sample": ["s1", "s2", "s3"],
        "G1": [1.5, 2.5, 3.5],
        "G2": [10, 20, 30],
    }
    assert source.identifiers == ["sample"]
    assert source.annotations.to_dict() == {"description": {"G1": "a kinase", "G2": "a kinase"}}


def test_the_target_may_be_a_row(read):
    source = read("gene,1,2,3\nG1,5,6,7\nG2,1,2,3\nill,y,n,y\n", transpose=True, target="ill")
    assert source.frame["ill"].tolist() == ["y", "n", "y"]


def test_labels_are_joined_by_identifier_not_position(read, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("patient,kind\nS3,c\ns9,z\ns1,a\n")
    source = read(GENES, transpose=True, ignore=("call",), labels=str(labels), target="kind")
    assert source.frame["kind"].fillna("-").tolist() == ["a", "-", "c"]
    assert "No label matches 1 row: 's2'." in source.notes
    assert "No row matches 1 label: 's9'." in source.notes


def test_labels_in_another_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"id": [2, 1, 3], "y": list("bac")}).to_excel(
            book, sheet_name="y", index=False
        )
        pd.DataFrame({"v": [0.5, 0.7], "id": [1, 2]}).to_excel(book, sheet_name="x", index=False)
    assert read_table(path, labels="y", target="y")["y"].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [("id,y\n1,a\n1,b\n2,a\n", "two values of 'y'"), ("y\na\nb\n", "share no identifier")],
)
def test_doubtful_labels_are_refused(labels, message, read, tmp_path):
    (path := tmp_path / "labels.csv").write_text(labels)
    with pytest.raises(InputError, match=message):
        read("id,v\n1,5\n2,6\n", labels=str(path), target="y")

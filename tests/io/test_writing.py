import csv
import errno
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from featsieve import InputError
from featsieve.io.layout import Layout
from featsieve.io.reading import read_source
from featsieve.io.writers.atomic import check_output, write_batches, write_table, write_text
from featsieve.io.writers.result_folder import result_folder

RISKY = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-1-1", "-x", "'=quoted", "\t=1", '=A1&"x,y"']
HARMLESS = ["-", "+", "-1.5e-3", "+7", "007", "1234567890123456789", "年龄", "it's", "a\nb", "'-1'"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.XLSX", "t.parquet"])
def test_values_come_back_as_they_were(name, tmp_path):
    cells = RISKY + HARMLESS
    frame = pd.DataFrame({"=name": cells, "n": [i / 7 for i in range(len(cells))]})
    write_table(frame, tmp_path / name)
    source = read_source(tmp_path / name, Layout())
    assert source.original(["=name"])["=name"].tolist() == cells
    assert source.frame["n"].tolist() == pytest.approx(frame["n"].tolist(), rel=1e-15)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_only_formulas_are_escaped(tmp_path):
    write_table(pd.DataFrame({"a": RISKY + HARMLESS}), path := tmp_path / "t.csv")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        cells = [row[0] for row in csv.reader(stream)]
    assert cells[1:] == [f"'{cell}" for cell in RISKY] + HARMLESS


def test_a_workbook_holds_numbers_and_text_but_no_formula(tmp_path):
    write_table(pd.DataFrame({"a": ["=1+1", "007", int("1" * 19), 2.5]}), tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [cell.value for cell in cells] == ["=1+1", "007", "1" * 19, 2.5]
    assert [cell.data_type for cell in cells] == ["s", "s", "s", "n"]


def test_excel_gets_a_byte_order_mark_only_where_it_needs_one(tmp_path):
    path = tmp_path / "t.csv"
    write_batches([pd.DataFrame({"a": ["x"]}), pd.DataFrame({"a": ["年"]})], path)
    assert path.read_bytes() == "a\nx\n年\n".encode("utf-8-sig")
    write_table(pd.DataFrame({"a": ["x", None]}), path)
    assert path.read_bytes() == b'a\nx\n""\n'


def test_parquet_widens_its_types_for_late_rows(tmp_path):
    batches = [pd.DataFrame({"n": [1], "id": [7]}), pd.DataFrame({"n": [1.5], "id": ["007"]})]
    write_batches(batches, tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet").to_dict("list") == {
        "n": [1, 1.5],
        "id": ["7", "007"],
    }


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize(
    ("failure", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_failure_leaves_the_old_file(name, failure, reported, tmp_path):
    def batches():
        yield pd.DataFrame({"a": [1]})
        raise failure

    (path := tmp_path / name).write_text("old")
    with pytest.raises(reported):
        write_batches(batches(), path)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [(name, "old")]


def test_outputs_are_checked(tmp_path):
    (data := tmp_path / "data.csv").write_text("a")
    (link := tmp_path / "link.csv").symlink_to(data)
    with pytest.raises(InputError, match="is an input"):
        check_output(link, inputs=[data], overwrite=True)
    with pytest.raises(InputError, match="overwrite=True"):
        check_output(data, inputs=[], overwrite=False)
    with pytest.raises(InputError, match="not a folder that can be written"):
        check_output(data / "below.csv", inputs=[], overwrite=False)


def run_into(folder, text, **options):
    with result_folder(folder, **{"inputs": [], "overwrite": False, **options}) as results:
        write_text(text, results.staging / "summary.json")


def test_results_replace_only_results(tmp_path):
    folder = tmp_path / "new" / "out"
    run_into(folder, "first")
    (folder / "mine.txt").write_text("mine")
    (folder / "report.html").write_text("of the first run")
    with pytest.raises(InputError, match="overwrite=True"):
        run_into(folder, "second")
    with pytest.raises(InputError, match="is an input"):
        run_into(folder, "second", inputs=[folder / "report.html"], overwrite=True)
    run_into(folder, "second", overwrite=True)
    contents = {path.name: path.read_text() for path in folder.iterdir()}
    assert contents == {"mine.txt": "mine", "summary.json": "second"}


def test_unnamed_folders_are_new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_into(None, "first")
    run_into(None, "second")
    assert Path("featsieve-results-2/summary.json").read_text() == "second"


def test_an_interrupt_leaves_nothing(tmp_path):
    def interrupted():
        with result_folder(tmp_path / "out", inputs=[], overwrite=False) as results:
            write_text("half", results.staging / "summary.json")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_kill_leaves_no_result_and_does_not_block_the_next_run(tmp_path):
    code = (
        "import signal, sys; from featsieve.io.writers.atomic import *\n"
        "from featsieve.io.writers.result_folder import result_folder\n"
        "with result_folder(sys.argv[1], inputs=[], overwrite=False) as results:\n"
        "    write_text('half', results.staging / 'summary.json')\n"
        "    signal.raise_signal(signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == -signal.SIGKILL
    assert not list(tmp_path.glob("[!.]*"))
    run_into(tmp_path, "whole")
    assert (tmp_path / "summary.json").read_text() == "whole"

"""Earlier results, finished work and given options all survive."""

import errno
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from featsieve import InputError
from featsieve.cli.main import main
from featsieve.io.writers.atomic import write_text
from featsieve.io.writers.result_folder import SELECTION_FILES, result_folder
from tests.samples import planted_frame

STUDY = ["study.csv", "--target=y", "--method=univariate", "--keep=2", "--folds=2"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = planted_frame(n_rows=60, n_columns=5)
    X.assign(y=y, dose=X["c0"] * 2).to_csv("study.csv", index=False)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def fill(path, text, overwrite=True):
    with result_folder(path, inputs=[], overwrite=overwrite) as results:
        for name in SELECTION_FILES:
            write_text(text, results.staging / name)
    return results.path


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir() if path.is_file()}


def whole(text):
    return dict.fromkeys(SELECTION_FILES, text)


def hold_open(monkeypatch, held):
    """As on Windows, where an open file can be neither moved, replaced nor deleted."""

    def guarded(operation):
        def attempt(*paths, **options):
            if held.resolve() in [Path(path).resolve() for path in paths]:
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return operation(*paths, **options)

        return attempt

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


@pytest.mark.parametrize("name", SELECTION_FILES)
def test_a_file_held_open_costs_neither_the_old_results_nor_the_new(name, monkeypatch):
    fill("out", "old")
    hold_open(monkeypatch, Path("out", name))
    with pytest.raises(InputError, match=rf"{name} could not.*Close it.*results are in .*out-2\."):
        fill("out", "new")
    assert (contents("out"), contents("out-2")) == (whole("old"), whole("new"))


def test_a_single_output_held_open_stays_as_it_was(monkeypatch):
    write_text("old", "out/t.csv")
    hold_open(monkeypatch, Path("out/t.csv"))
    with pytest.raises(InputError, match="Close it"):
        write_text("new", "out/t.csv")
    assert contents("out") == {"t.csv": "old"}


@pytest.mark.parametrize("failing", range(2 * len(SELECTION_FILES)))
def test_a_failure_at_any_move_restores_the_old_results(failing, monkeypatch):
    fill("out", "old")
    rename, moves = os.rename, iter(range(100))

    def unreliable(source, destination):
        assert len({path.read_text() for path in Path("out").glob("[!.]*")}) <= 1
        if next(moves) == failing:
            raise OSError(errno.ENOSPC, "No space left")
        rename(source, destination)

    monkeypatch.setattr(os, "rename", unreliable)
    with pytest.raises(InputError, match="No space left"):
        fill("out", "new")
    assert (contents("out"), contents("out-2")) == (whole("old"), whole("new"))


@pytest.mark.parametrize("overwrite", [False, True])
def test_overlapping_runs_without_out_get_two_folders(overwrite):
    with result_folder(None, inputs=[], overwrite=overwrite) as slow:
        write_text("slow", slow.staging / "summary.json")
        quick = fill(None, "quick", overwrite)
    assert (contents(quick), contents(slow.path)) == (whole("quick"), {"summary.json": "slow"})
    assert (quick.name, slow.path.name) == ("featsieve-results", "featsieve-results-2")


def test_a_name_taken_at_the_last_moment_is_passed_over(monkeypatch):
    rename = os.rename

    def overtaken(source, destination):
        monkeypatch.setattr(os, "rename", rename)
        fill(None, "other")
        rename(source, destination)

    monkeypatch.setattr(os, "rename", overtaken)
    assert contents(fill(None, "own")) == whole("own")
    assert contents("featsieve-results") == whole("other")


def test_the_later_of_two_runs_into_one_folder_keeps_its_work():
    def overlap():
        with result_folder("out", inputs=[], overwrite=False) as slow:
            write_text("slow", slow.staging / "summary.json")
            fill("out", "quick")

    with pytest.raises(InputError, match=r"already holds.*out-2"):
        overlap()
    assert (contents("out"), contents("out-2")) == (whole("quick"), {"summary.json": "slow"})


def test_compare_replaces_only_its_own_files():
    fill("out", "selected")
    assert run("compare", *STUDY, "--method=mrmr", "--out=out", "--overwrite").exit_code == 0
    after = contents("out")
    assert after["selection.json"] == after["features.csv"] == after["reduced.csv"] == "selected"
    assert "best" in json.loads(after["summary.json"])


def single_valued_options():
    for name in main.commands:
        for option in main.get_command(None, name).params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                yield name, option.opts[0]


def test_no_option_of_any_command_drops_one_of_two_values():
    options = list(single_valued_options())
    assert {("select", "--target"), ("predict", "--out"), ("inspect", "--sheet")} <= set(options)
    for command, option in options:
        result = run(command, option, "1", f"{option}=2")
        assert result.exit_code == 2
        assert f"{option} takes one value, but was given '1', '2'" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--day-first", "--month-first"], "--day-first and --month-first contradict"),
        (["--set=statistic=f", "--set=statistic=mic"], "given as 'f' and as 'mic'"),
        (["--tagret=y"], "No such option"),
    ],
)
def test_other_contradictions_are_refused(options, message):
    result = run("select", *STUDY, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_same_value_twice_and_repeatable_options_are_accepted():
    options = ["--target=y", "--json", "--ignore=c1", "--ignore", "c2", "--target", "y", "--json"]
    columns = json.loads(run("inspect", "study.csv", *options).stdout)["columns"]
    assert [column["name"] for column in columns] == ["c0", "c3", "c4", "y", "dose"]


def test_on_windows_a_pattern_names_columns_and_a_tilde_the_home_folder(monkeypatch, capsys):
    Path("data.txt").touch()
    monkeypatch.setattr("click.core.os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr("featsieve.cli.main.sys", SimpleNamespace(**vars(sys)))
    monkeypatch.setattr("featsieve.cli.main.sys.platform", "win32")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path.cwd()))
    arguments = ["inspect", "~/study.csv", "--json", "--ignore", "d*"]
    monkeypatch.setattr(sys, "argv", ["featsieve", *arguments])
    main(standalone_mode=False)
    columns = json.loads(capsys.readouterr().out)["columns"]
    assert [column["name"] for column in columns] == ["c0", "c1", "c2", "c3", "c4", "y"]

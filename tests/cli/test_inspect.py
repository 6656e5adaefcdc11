import json
import subprocess
import sys

import pytest

from tests.cli.test_apply import run
from tests.io.forms import clinic


@pytest.fixture
def data(tmp_path):
    table = clinic().assign(id=range(60), site="Oslo", seen=["2024-01-31", "2024-02-01"] * 30)
    table.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    return tmp_path / "t.csv"


def test_json_has_every_column_and_guess(data):
    summary = json.loads(run("inspect", data, "--target", "outcome", "--json").stdout)
    assert (summary["rows"], summary["classes"]) == (60, {"ill": 20, "well": 40})
    assert [tuple(column.values()) for column in summary["columns"]][3:] == [
        ("ward", "categorical", 0),
        ("noise", "numeric", 6),
        ("outcome", "categorical", 0),
        ("id", "identifier", 0),
        ("site", "constant", 0),
        ("seen", "datetime", 0),
    ]
    assert all(option in " ".join(summary["notes"]) for option in ("--sep", "--decimal"))


def test_options_override_guesses(data):
    summary = json.loads(
        run("inspect", data, "--categorical", "age", "--ignore", "s*", "--json").stdout
    )
    assert summary["columns"][0] == {"name": "age", "kind": "categorical", "missing": 0}
    assert summary["columns"][-1]["name"] == "id"
    assert "classes" not in summary


def test_plain_output(data):
    result = run("inspect", data, "--target", "outcome")
    assert result.stdout.startswith("60 rows, 9 columns: 4 numeric")
    assert "20  ill" in result.stdout
    assert "semicolons" in result.stderr


@pytest.mark.parametrize("command", ["inspect", "apply", "predict"])
def test_help_imports_nothing_heavy(command):
    code = (
        "import sys; from featsieve.cli.main import main\n"
        f"main([{command!r}, '--help'], standalone_mode=False); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0

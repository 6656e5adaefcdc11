import json

import pytest

from tests.cli.test_apply import QUICK, run
from tests.io.forms import FORMS, clinic


def ranking(form, folder):
    FORMS[form](clinic(), folder / "table")
    arguments = ["--target", "outcome", *QUICK, "--keep", 5, "--json", "--out", folder / "out"]
    return json.loads(run("select", folder / "table", *arguments).stdout)["selected"]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return ranking("plain", tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_selection(form, plain, tmp_path):
    assert ranking(form, tmp_path) == plain
    assert plain[0] == "marker"

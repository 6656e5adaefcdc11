"""Run each page's Python blocks and `$ featsieve` lines, in order, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from featsieve.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    page.relative_to(ROOT).as_posix(): BLOCK.findall(page.read_text("utf-8")) for page in PAGES
}


@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
            continue
        for line in re.findall(r"^\$ featsieve (.*)", code, re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
            assert result.exit_code == 0, result.stderr

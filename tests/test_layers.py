"""Imports point down and form no circle, including those in functions and for type checking."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import featsieve

LAYERS = [
    {"errors", "arrays", "docstrings"},
    {"runtime"},
    {"data"},
    {"validation", "io"},
    {"stats"},
    {"sampling"},
    {"models"},
    {"results"},
    {"report"},
    {"core"},
    {"methods"},
    {"evaluation"},
    {"workflows"},
    {"cli"},
    {"__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_by(source, modules):
    """The `modules` that the source imports, wherever in it."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in modules else node.module)
    return found & set(modules)


@pytest.fixture(scope="module")
def imports():
    root = Path(featsieve.__file__).parent
    paths = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in root.rglob("*.py")
    }
    del paths["featsieve"]
    return {name: imported_by(path.read_text("utf-8"), paths) for name, path in paths.items()}


def test_imports_inside_functions_are_seen():
    source = "def f():\n    from a import b, c\n    import d.e, os"
    assert imported_by(source, {"a", "a.b", "d.e"}) == {"a", "a.b", "d.e"}


def test_modules_import_only_from_their_own_layer_or_below(imports):
    level = {name: LEVEL[name.split(".")[1]] for name in imports}
    upward = [
        (own, other) for own in imports for other in imports[own] if level[other] > level[own]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)

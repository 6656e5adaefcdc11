import ast
from pathlib import Path

import featsieve

LAYERS = [
    {"runtime"},
    {"data"},
    {"validation", "io"},
    {"stats"},
    {"sampling"},
    {"models"},
    {"core"},
    {"methods"},
    {"evaluation"},
    {"report"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def test_modules_import_only_from_their_own_layer_or_below():
    """An import inside a function is exempt: that is how a result reaches its plots."""
    root, upward = Path(featsieve.__file__).parent, []
    for path in root.glob("*/**/*.py"):
        own = LEVEL[path.relative_to(root).parts[0]]
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            parts = (getattr(node, "module", None) or "").split(".")
            if parts[0] == "featsieve" and LEVEL.get(parts[min(1, len(parts) - 1)], -1) > own:
                upward.append((path.name, node.module))
    assert upward == []

"""The methods: every class in this package that declares `traits = Traits(...)`, in literals.

The declarations are read from the source, because importing the classes would make `--help` wait
seconds for scikit-learn and Numba.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from featsieve.core.traits import Traits
from featsieve.errors import InputError, listed

if TYPE_CHECKING:
    from featsieve.core.base import Selector

DEFAULT_METHOD = "auto"
_DECLARATION = re.compile(r"^    traits = (Traits\(.*?\))$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Method(Traits):
    module: str
    class_name: str

    def selector_class(self) -> type[Selector]:
        return getattr(import_module(self.module), self.class_name)  # type: ignore[no-any-return]


def _declared_in(path: Path) -> Iterator[Method]:
    source = path.read_text(encoding="utf-8")
    parts = path.relative_to(Path(__file__).parent).with_suffix("").parts
    for found in _DECLARATION.finditer(source):
        call = ast.parse(found[1], mode="eval").body
        assert isinstance(call, ast.Call)
        yield Method(
            *map(ast.literal_eval, call.args),
            **{str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords},
            module=".".join(["featsieve.methods", *parts]),
            class_name=re.findall(r"^class (\w+)", source[: found.start()], re.MULTILINE)[-1],
        )


_FOUND = [method for path in Path(__file__).parent.rglob("*.py") for method in _declared_in(path)]
METHODS = {m.name: m for m in sorted(_FOUND, key=lambda m: (m.name != DEFAULT_METHOD, m.name))}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Use one of {listed(list(METHODS), 20)}.")
    return METHODS[name]

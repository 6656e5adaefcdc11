"""Share numpydoc entries between docstrings, so that each is written once and `help()` is whole."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(([^\s:][^\n:]*).*(?:\n+ .*)*)", re.MULTILINE)
SECTION_ORDER = ("", "Parameters", "Returns", "Attributes")


def sections(documented: Any) -> dict[str, str]:
    """The text under each heading of a docstring. What precedes the first is under ""."""
    parts = HEADING.split(inspect.cleandoc(documented.__doc__ or ""))
    return {name: text.strip() for name, text in zip(["", *parts[1::2]], parts[::2], strict=True)}


def entries(documented: Any, section: str) -> dict[str, str]:
    """Each name's entry in a section: its `name : type` line and the indented description."""
    found = ENTRY.findall(sections(documented).get(section, ""))
    return {name: entry for entry, names in found for name in re.findall(r"\w+", names)}


def inherit_docs(cls: type) -> None:
    """Add the parents' parameters and attributes to the class's docstring, after its own."""
    parents = [parent for parent in cls.__mro__ if not parent.__module__.startswith("sklearn.")]
    for section in ("Parameters", "Attributes"):
        _set_section(cls, section, _first_entries(parents, section).values())


def shares_parameters(*sources: Any) -> Callable[[Function], Function]:
    """Describe a function's other parameters as the first of `sources` that has them does."""

    def complete(function: Function) -> Function:
        found = _first_entries([function, *sources], "Parameters")
        wanted = [*inspect.signature(function).parameters, *entries(function, "Parameters")]
        _set_section(function, "Parameters", [found[name] for name in wanted if name in found])
        return function

    return complete


def simplify_signature(cls: Any) -> None:
    """Show a dataclass's parameters in the docstring's order, without the bounds in their types."""
    instance, *parameters = inspect.signature(cls.__init__).parameters.values()
    places = {name: at for at, name in enumerate(entries(cls, "Parameters"))}
    parameters.sort(key=lambda parameter: places.get(parameter.name, -1))
    plain = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    cls.__init__.__signature__ = inspect.Signature([instance, *plain])


def _first_entries(sources: Iterable[Any], section: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for source in sources:
        for name, text in entries(source, section).items():
            found.setdefault(name, text)
    return found


def _set_section(documented: Any, section: str, texts: Iterable[str]) -> None:
    parts = dict.fromkeys(SECTION_ORDER, "") | sections(documented)
    parts[section] = "\n".join(dict.fromkeys(texts))
    documented.__doc__ = "\n\n".join(
        f"{name}\n{'-' * len(name)}\n{text}".lstrip() for name, text in parts.items() if text
    )

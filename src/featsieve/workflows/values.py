"""The kinds of value that options take: as text from the command, or as objects from Python."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from featsieve.errors import InputError, listed

UNITS = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Kind(NamedTuple):
    """`convert` raises a ValueError unless the value is what is `wanted`."""

    metavar: str
    wanted: str
    convert: Callable[[Any], Any]
    repeatable: bool = False


def _typed(value: Any, annotation: Any) -> Any:
    plain = value.item() if hasattr(value, "item") else value
    return msgspec.convert(plain, annotation, strict=False)


def whole_number(least: int) -> Kind:
    limits = Annotated[int, msgspec.Meta(ge=least, lt=2**31)]
    return Kind(
        "N", f"a whole number from {least}, below 2**31", lambda value: _typed(value, limits)
    )


def one_of(*names: str, metavar: str | None = None) -> Kind:
    wanted = f"one of {listed(names, len(names))}"
    return Kind(metavar or "|".join(names), wanted, lambda value: names[names.index(value)])


def several(kind: Kind) -> Kind:
    return Kind(kind.metavar, f"{kind.wanted}, or several", _each(kind.convert), True)


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def convert_each(given: Any) -> tuple[Any, ...]:
        is_single = isinstance(given, str) or not isinstance(given, Iterable)
        return tuple(map(convert, [given] if is_single else given))

    return convert_each


def _text(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _share_or_zero(value: Any) -> float:
    if isinstance(value, str) and value.endswith("%"):
        value = float(value[:-1]) / 100
    return float(_typed(value, Annotated[float, msgspec.Meta(ge=0, le=1)]))


def _share(value: Any) -> float:
    return float(_typed(_share_or_zero(value), Annotated[float, msgspec.Meta(gt=0)]))


def _keep(value: Any) -> int | float | str:
    if isinstance(value, float) or str(value).endswith("%"):
        return _share(value)
    return "auto" if value == "auto" else int(whole_number(1).convert(value))


def _size(value: Any) -> float:
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmgt])b?", str(value).lower())
    if not (found and float(found[1])):
        raise ValueError
    return float(found[1]) * UNITS[found[2]]


def _header(value: Any) -> int | Literal["none"] | None:
    if str(value).lower() == "none":  # None too, as in pandas
        return "none"
    return None if value == "auto" else int(whole_number(1).convert(value))


def _separator(value: Any) -> str:
    (character,) = list(SEPARATOR_NAMES.get(_text(value).lower(), _text(value)))
    return character


def _pair(text: Any) -> tuple[str, str]:
    name, _, value = _text(text).partition("=")
    if not (name and value):
        raise ValueError
    return name, value


def _blocks(given: Any) -> dict[str, tuple[str, ...]]:
    blocks: dict[str, tuple[str, ...]] = {}
    for name, patterns in given.items() if isinstance(given, Mapping) else _each(_pair)(given):
        blocks[name] = blocks.get(name, ()) + _each(_text)(patterns)
    return blocks


def _settings(given: Any) -> dict[str, Any]:
    """A value given as text is JSON, also with Python's three words, or else stays text."""
    if isinstance(given, Mapping):
        return dict(given)
    settings: dict[str, Any] = {}
    for name, text in _each(_pair)(given):
        value = {"True": True, "False": False, "None": None}.get(text, text)
        with suppress(json.JSONDecodeError):
            value = json.loads(text)
        if settings.setdefault(name, value) != value:
            raise InputError(
                f"--set: {name} was given as {settings[name]!r} and as {value!r}. Give it once."
            )
    return settings


SWITCH = Kind("", "True or False", lambda value: _typed(value, bool))
NAME = Kind("NAME", "a name", _text)
FILE = Kind("FILE", "a path", _text)
FOLDER = Kind("DIR", "a path", lambda value: value if value is True else _text(value))
TEXTS = several(Kind("TEXT", "a value", _text))
COLUMN = Kind("COL", "a column's name", _text)
COLUMNS = several(Kind("COL", "a column's name or a pattern", _text))
TIMES = several(Kind("T", "a time, as a number", lambda value: _typed(value, float)))
SHARE = Kind("SHARE", "a share above 0 and up to 1, such as 0.3 or 30%", _share)
SHARE_OR_ZERO = Kind("SHARE", "a share from 0 to 1, such as 0.3 or 30%", _share_or_zero)
KEEP = Kind("auto|N|P%", "'auto', a count such as 10, or a share such as 25%", _keep)
SIZE = Kind("SIZE", "a size with its unit, such as 500MB or 2GB", _size)
HEADER = Kind("N|none", "the row of column names, counted from 1, or 'none'", _header)
SEPARATOR = Kind("CHAR", "one character, 'tab' or 'space'", _separator)
BLOCKS = Kind("NAME=PATTERN", "NAME=PATTERN, or in Python a dict", _blocks, True)
SETTINGS = Kind("PARAM=VALUE", "PARAM=VALUE, or in Python a dict", _settings, True)

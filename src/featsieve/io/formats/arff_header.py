"""The attributes that an ARFF file declares, in Weka's dialect or KEEL's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from featsieve.errors import InputError

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BETWEEN_COMMAS = re.compile(rf"\s*((?:[^,'\"]*+(?:{QUOTED})\s*(?=,|$))|[^,]*)(?:,|$)")
WORD = re.compile(rf"{QUOTED}|[^,\s]+")
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=[^\s,])%)*+")
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|([a-z]+)\s*(.*))", re.I)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric"}
KINDS |= {"string": "string", "date": "date"}
# Java's date patterns, longest first.
DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M+": "%m",
    "d+": "%d",
    "D+": "%j",
    "EEEE": "%A",
    "E+": "%a",
    "H+": "%H",
    "h+": "%I",
    "m+": "%M",
    "s+": "%S",
    "S+": "%f",
    "a": "%p",
    "[XZ]+": "%z",
    "z+": "%Z",
    "%": "%%",
}
DATE_PART = re.compile("|".join([*(f"({field})" for field in DATE_FIELDS), "'([^']*)'"]))

Lines = Iterator[tuple[int, str]]


class Attribute(NamedTuple):
    name: str
    kind: str
    levels: tuple[str, ...] = ()
    date_format: str = "ISO8601"


def content(lines: Iterator[str]) -> Lines:
    """The lines with their numbers, without comments and empty ones."""
    for number, line in enumerate(lines, 1):
        if "%" in line and (found := BEFORE_COMMENT.match(line)):
            line = found[0]
        if line := line.strip():
            yield number, line


def read_attributes(lines: Lines) -> list[Attribute]:
    """Read up to the line `@data`."""
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith(("@relation", "@input", "@output")):
            attributes.append(_attribute(number, line))
    raise InputError("The line @data is lacking. Check that the file is whole.")


def split_at_commas(text: str) -> list[str]:
    """The values, still with their quotes and padding."""
    if "'" not in text and '"' not in text:
        return text.split(",")
    return BETWEEN_COMMAS.findall(text)[: None if text.endswith(",") else -1]


def unquoted(value: str) -> str:
    value = value.strip()
    if not re.fullmatch(QUOTED, value):
        return value
    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", lambda found: _unescaped(found[1]), value[1:-1])


def _unescaped(code: str) -> str:
    return chr(int(code[1:], 16)) if len(code) > 1 else ESCAPES.get(code, code)


def _attribute(number: int, line: str) -> Attribute:
    found = ATTRIBUTE.fullmatch(line)
    if found and found[2] is not None:
        levels = [level for level in split_at_commas(found[2]) if level.strip()]
        return Attribute(unquoted(found[1]), "nominal", tuple(map(unquoted, levels)))
    if not found or found[3].lower() not in KINDS:
        raise InputError(
            f"Line {number}, {line[:60]!r}, declares no numeric, nominal, string or date "
            "attribute. Correct it, or export the table as CSV."
        )
    attribute = Attribute(unquoted(found[1]), KINDS[found[3].lower()])
    if attribute.kind == "date" and found[4]:
        return attribute._replace(date_format=DATE_PART.sub(_date_field, unquoted(found[4])))
    return attribute


def _date_field(found: re.Match[str]) -> str:
    fields = [*DATE_FIELDS.values(), found[len(DATE_FIELDS) + 1]]
    return fields[(found.lastindex or 0) - 1]

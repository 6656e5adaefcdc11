"""Markdown in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

# An underscore within a word starts nothing. The last three would make a link.
_ACTIVE = re.compile(r"[\\`*\[\]|~$#{}^]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def escaped(text: str) -> str:
    """For the inside of a paragraph or a table's cell."""
    return _ACTIVE.sub(r"\\\g<0>", html.escape(_one_line(text), quote=False))


def code_block(text: str) -> str:
    return "\n".join(f"    {_one_line(line)}" for line in text.splitlines())


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(item)}" for item in items)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(escaped, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)

"""Each chart is drawn once, for the page and for a file of its own with its title."""

import re
import textwrap
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from markupsafe import Markup

from featsieve.io.writers.result_folder import FIGURES, figure_mark
from featsieve.report.drawing import TEXT_COLOUR, Chart, as_svg, short

LONGEST_STEM, LONGEST_TITLE = 60, 120
POINTS_PER_INCH, TITLE_SIZE, LINE_HEIGHT, MARGIN = 72, 11, 14, 8
_TITLE_LINE = Markup(
    '<text x="{}" y="{}" font-size="{}" font-weight="bold" fill="{}" '
    'font-family="DejaVu Sans, Arial, sans-serif">{}</text>'
)
_OPENING = Markup(
    '<svg {mark} xmlns="http://www.w3.org/2000/svg" width="{width:g}pt" height="{height:g}pt" '
    'viewBox="0 0 {width:g} {height:g}"><title>{title}</title>'
    '<rect width="100%" height="100%" fill="white"/>{lines}<g transform="translate(0 {top})">'
)


@dataclass(frozen=True)
class Figure:
    """The file is `opening`, the content of the element `svg`, and `closing`."""

    file_name: str
    opening: str
    svg: Markup
    chart: Chart
    closing: str = "</g></svg>"

    @property
    def legend(self) -> str:
        return f"{FIGURES}/{self.file_name}: {self.chart.title}. {self.chart.caption}".strip()

    @property
    def file_text(self) -> str:
        svg = str(self.svg)
        return self.opening + svg[svg.index(">") + 1 : svg.rindex("</svg>")] + self.closing


@dataclass
class Figures:
    """Those that a page has drawn, by file name without case, which some disks ignore."""

    drawn: dict[str, Figure] = field(default_factory=dict)

    def draw(self, name: str, chart: Chart) -> Figure:
        stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:LONGEST_STEM]
        names = (f"{stem}-{number}.svg" if number > 1 else f"{stem}.svg" for number in count(1))
        file_name = next(own for own in names if own.casefold() not in self.drawn)
        svg = Markup(as_svg(chart, f"chart{len(self.drawn) + 1}"))
        figure = Figure(file_name, _opening(file_name, chart), svg, chart)
        return self.drawn.setdefault(file_name.casefold(), figure)

    def write(self, folder: Path) -> None:
        """Into a result folder that is still being staged, so that no write need be atomic."""
        for figure in self.drawn.values():
            (folder / FIGURES).mkdir(exist_ok=True)
            (folder / FIGURES / figure.file_name).write_bytes(figure.file_text.encode())


def _opening(file_name: str, chart: Chart) -> str:
    width, title = POINTS_PER_INCH * chart.width, short(chart.title, LONGEST_TITLE)
    lines = textwrap.wrap(title, int((width - 2 * MARGIN) / (0.68 * TITLE_SIZE)))
    top = MARGIN + LINE_HEIGHT * len(lines)
    texts = (
        _TITLE_LINE.format(MARGIN, LINE_HEIGHT * number + 2, TITLE_SIZE, TEXT_COLOUR, line)
        for number, line in enumerate(lines, 1)
    )
    opening = _OPENING.format(
        mark=Markup(f'{figure_mark(file_name)} xmlns:xlink="http://www.w3.org/1999/xlink"'),
        width=width,
        height=POINTS_PER_INCH * chart.height + top,
        title=title,
        lines=Markup().join(texts),
        top=top,
    )
    return str(opening)

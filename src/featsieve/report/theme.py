"""The charts' colours on a dark page. The SVG itself stays light, for print and for saving."""

from markupsafe import Markup

from featsieve.report.drawing import GRID_COLOUR, RULE_COLOUR, TEXT_COLOUR
from featsieve.report.marks import BLUE, GREEN, GREY, INK, RED, SKY

DARK = {
    "#ffffff": "var(--paper)",
    INK: "var(--ink)",
    TEXT_COLOUR: "#c3ccd6",
    RULE_COLOUR: "#56616e",
    GRID_COLOUR: "#29323c",
    GREY: "#808b97",
    BLUE: "var(--blue)",
    SKY: "#b5e0fa",
    GREEN: "#22bd93",
    RED: "#f5843c",
}


def dark_chart_rules() -> Markup:
    """CSS that finds each colour in the styles that matplotlib writes."""
    return Markup(
        "\n".join(
            f'svg [style*="{part}: {light}" i] {{ {part}: {dark} !important; }}'
            for light, dark in DARK.items()
            for part in ("fill", "stroke")
        )
    )

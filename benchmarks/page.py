"""Put a benchmark's results in the page: its peers in the one table, the rest in its section."""

from collections.abc import Sequence

from benchmarks.harness import Results, table

# Each speed benchmark, and the name under which its rows stand in the table of peers.
SPEED = {
    "relieff": "ReliefF",
    "distance_correlation": "Distance correlation",
    "mic": "MIC",
    "rm_smote": "RM-SMOTE",
    "elimination": "XGBoost elimination",
    "local_lda": "Local LDA",
    "auto": "`auto`",
    "lasso": "Lasso",
    "forest": "Forest",
    "familiar": "Other methods",
    "reading": "Reading CSV",
    "commands": "",
    "release": "",
    "features": "",
    "shapes": "",
    "report": "",
    "scaling": "",
}
HEADER = ["Area", "Work", "featsieve", "Peer", "Peer's time", "Ratio"]


def peer_table(name: str, compared: Sequence[Sequence[str]]) -> str:
    return table(HEADER, ([SPEED[name], *row] for row in compared)) + "\n\n" if compared else ""


def with_results(page: str, name: str, results: Results) -> str:
    if results.compared:
        lines = _parts(page, "peers")[1].strip().splitlines()[2:]
        rows = [line[2:-2].split(" | ") for line in lines]
        rows = [row for row in rows if row[0] != SPEED[name]]
        rows += [[SPEED[name], *row] for row in results.compared]
        rows.sort(key=lambda row: list(SPEED.values()).index(row[0]))
        page = _filled(page, "peers", table(HEADER, rows))
    return _filled(page, name, results.text) if results.text else page


def _parts(page: str, name: str) -> tuple[str, str, str]:
    """The page before, in and after the section between `<!-- name -->` and `<!-- end -->`."""
    start = page.index(f"<!-- {name} -->") + len(f"<!-- {name} -->")
    stop = page.index("<!-- end -->", start)
    return page[:start], page[start:stop], page[stop:]


def _filled(page: str, name: str, text: str) -> str:
    before, _, after = _parts(page, name)
    return f"{before}\n\n{text}\n\n{after}"

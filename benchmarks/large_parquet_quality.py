"""Peak memory of `featsieve select` on a 4 GB Parquet file, and whether it finds the signal.

The file holds standard normal float64 columns and two classes. Ten columns, spread over the file,
differ between the classes by 0.4 standard deviations. The command runs in a new process with the
default method, its five outer folds and `--max-memory=1GB`. The file goes to the temporary folder
and is removed.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks.harness import in_new_process, table

N_ROWS, N_COLUMNS = 20_000, 25_000
N_PLANTED, SHIFT = 10, 0.4
CELLS_PER_ROW_GROUP = 50_000_000


def write_planted(path: Path, n_rows: int, n_columns: int) -> set[str]:
    """Write the table a row group at a time, and return the names of the planted columns."""
    rng = np.random.default_rng(0)
    names = [f"c{at}" for at in range(n_columns)]
    planted = rng.choice(n_columns, N_PLANTED, replace=False)
    schema = pa.schema([*((name, pa.float64()) for name in names), ("label", pa.int64())])
    size = CELLS_PER_ROW_GROUP // n_columns
    with pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for start in range(0, n_rows, size):
            y = rng.integers(0, 2, min(size, n_rows - start))
            columns = rng.standard_normal((n_columns, len(y)))
            columns[planted] += SHIFT * y
            writer.write_table(pa.table([*columns, y], schema=schema))
    return {names[at] for at in planted}


def measure(path: Path, planted: set[str], *options: str) -> list[str]:
    """A row of the table for one run of the command."""
    out = path.with_name("result")
    arguments = ["select", str(path), "--target=label", f"--out={out}", "--overwrite", *options]
    command = f"from featsieve.cli.main import main\nmain({arguments!r}, standalone_mode=False)"
    _, peak = in_new_process(command)
    summary = json.loads((out / "summary.json").read_text())
    selected = set(summary["selected"])
    return [
        f"{summary['rows']:,} x {summary['columns']:,}",
        f"{path.stat().st_size / 1e9:.2f} GB",
        f"{peak:.2f} GB",
        f"{len(selected & planted)} of {len(planted)}",
        str(len(selected - planted)),
    ]


def run() -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "planted.parquet"
        row = measure(path, write_planted(path, N_ROWS, N_COLUMNS), "--max-memory=1GB")
    return table(["Table", "File", "Peak memory", "Planted columns kept", "Others kept"], [row])

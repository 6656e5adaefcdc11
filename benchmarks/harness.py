"""What every benchmark shares: timing side by side, the data folder and Markdown tables."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("FEATSIEVE_DATA", ROOT.parent / "shared" / "data"))


def median_seconds(call: Callable[[], object], budget: float = 1.0, most: int = 15) -> float:
    """The median of warm calls, as many as fit in `budget` seconds and at least one."""
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_new_process(code: str) -> tuple[float, float]:
    """Seconds and peak gigabytes that a new Python process needs to run `code`."""
    report_peak = "\nprint([s.split()[1] for s in open('/proc/self/status') if 'VmHWM' in s][0])"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code + report_peak], cwd=ROOT, check=True, stdout=subprocess.PIPE
    )
    return time.perf_counter() - start, int(done.stdout.split()[-1]) * 1024 / 1e9


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def versus(work: str, ours: float, peer: str, theirs: float) -> list[str]:
    """A row of the table that `speed_table` prints."""
    return [work, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}x"]


def speed_table(rows: Iterable[Sequence[str]]) -> str:
    return table(["Work", "featsieve", "Peer", "Peer's time", "Ratio"], rows)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)

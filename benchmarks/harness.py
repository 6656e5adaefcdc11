"""What every benchmark shares: timing side by side, the data folder and Markdown tables."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("FEATSIEVE_DATA", ROOT.parent / "shared" / "data"))


class Results(NamedTuple):
    """Rows made by `versus`, and Markdown for whatever has no peer."""

    compared: list[list[str]]
    text: str = ""


def median_seconds(call: Callable[[], object], budget: float = 1.0, most: int = 15) -> float:
    """The median of warm calls, as many as fit in `budget` seconds and at least one."""
    times: list[float] = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_gigabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def in_new_process(code: str) -> tuple[float, float]:
    """Seconds and peak gigabytes that a new Python process needs to run `code`."""
    report_peak = "\nfrom benchmarks.harness import peak_gigabytes; print(peak_gigabytes())"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code + report_peak], cwd=ROOT, check=True, stdout=subprocess.PIPE
    )
    return time.perf_counter() - start, float(done.stdout.split()[-1])


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def versus(work: str, ours: float, peer: str, theirs: float) -> list[str]:
    """A row of the table of peers."""
    return [work, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}x"]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)

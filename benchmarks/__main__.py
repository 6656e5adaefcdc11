"""`python -m benchmarks [NAME]... [--write]` runs benchmarks and prints their tables.

Without names it runs the speed benchmarks. `--write` also puts their results in docs/benchmarks.md.
"""

import argparse
import subprocess
import sys
from importlib import import_module

from benchmarks.harness import ROOT, Results
from benchmarks.page import SPEED, peer_table, with_results

PAGE = ROOT / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="modules in benchmarks/")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    if arguments.write and not set(arguments.names) <= set(SPEED):
        parser.error(f"--write is for the speed benchmarks: {', '.join(SPEED)}")
    if len(arguments.names) == 1:
        run_one(arguments.names[0], arguments.write)
        return
    # Each has its own process, since a command inherits the peak memory of the one that starts it.
    for name in arguments.names or SPEED:
        command = [sys.executable, "-m", "benchmarks", name, *["--write"] * arguments.write]
        subprocess.run(command, cwd=ROOT, check=True)


def run_one(name: str, write: bool) -> None:
    found = import_module(f"benchmarks.{name}").run()
    found = Results([], found) if isinstance(found, str) else found
    print(f"## {name}\n\n{peer_table(name, found.compared)}{found.text}\n", flush=True)
    if write:
        PAGE.write_text(with_results(PAGE.read_text("utf-8"), name, found), "utf-8")


if __name__ == "__main__":
    main()

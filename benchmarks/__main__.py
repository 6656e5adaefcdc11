"""`python -m benchmarks [NAME]... [--write]` runs benchmarks and prints their tables.

Without names it runs the speed benchmarks. `--write` also puts each table in its place in
docs/benchmarks.md, between the comments that carry its name.
"""

import argparse
import re
from importlib import import_module

from benchmarks.harness import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def section(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="modules in benchmarks/")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    on_page = re.findall(r"<!-- (?!end)(\w+) -->", PAGE.read_text(encoding="utf-8"))
    for name in arguments.names or on_page:
        text = import_module(f"benchmarks.{name}").run()
        print(f"## {name}\n\n{text}\n", flush=True)
        if arguments.write:
            page = PAGE.read_text(encoding="utf-8")
            PAGE.write_text(section(name).sub(f"\n{text}\n\n".replace("\\", r"\\"), page), "utf-8")


if __name__ == "__main__":
    main()

"""The command line of scripts/model."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from . import chart, check, programs

ROOT = Path(__file__).resolve().parents[2]


def replace_section(page: Path, name: str, text: str) -> None:
    """Replaces what lies between the page's two comments for `name`."""
    begin, end = f"<!-- scripts/model {name} -->\n", f"<!-- end of {name} -->\n"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} has no section for '{name}'")
    page.write_text(f"{before}{begin}\n{text}\n{end}{after}", encoding="utf-8")


def run_tables(build: Path, docs: Path) -> None:
    replace_section(docs / "model.md", "tables", programs.output(build / programs.MODEL))
    cells = programs.predict(build, "--scenarios", chart.SCENARIO,
                             "--contenders", ",".join(chart.MARKS))
    (docs / "model.svg").write_text(chart.chart(cells), encoding="utf-8")
    print(f"Wrote {docs / 'model.md'} and {docs / 'model.svg'}")


def run_check(build: Path, docs: Path | None) -> None:
    samples = programs.measure(build)
    names = dict.fromkeys(sample.contender for sample in samples)
    cells = programs.predict(build, "--scenarios", "together", "--cpus", "2",
                             "--contenders", ",".join(names))
    table = check.table({cell.contender: cell.path for cell in cells}, samples)
    print(table, end="")
    if docs:
        replace_section(docs / "model.md", "check", table)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/model", description="Reports from the model.")
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", metavar="DIR",
                        help="use the programs of this build, as they are")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("tables", help="write the tables in docs/model.md, and docs/model.svg")
    checker = commands.add_parser("check", help="compare the model with two real CPUs")
    checker.add_argument("--write", action="store_true", help="also put the table in docs/model.md")
    arguments = parser.parse_args()
    try:
        if arguments.command == "tables":
            run_tables(arguments.build, ROOT / "docs")
        else:
            run_check(arguments.build, ROOT / "docs" if arguments.write else None)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"scripts/model: {error}")


if __name__ == "__main__":
    main()

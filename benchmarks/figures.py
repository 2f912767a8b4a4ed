"""Measures the tables of docs/figures.md again, each by the command that the page gives for it. Linux and macOS only.

What a command printed is kept in the work folder, so a stopped run goes on where it was.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import typer

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "figures.md"
COMMAND = re.compile(r"^By `(\w+\.py.*)`:$", re.MULTILINE)
TABLE = re.compile(r"^(?:\|.*\n)+", re.MULTILINE)


def with_tables(page: str, command: str, printed: str) -> str:
    """The tables that were printed take the place of those between their command and the next."""
    start = page.index(line := f"By `{command}`:") + len(line)
    stop = following.start() if (following := COMMAND.search(page, start)) else len(page)
    tables = TABLE.findall(printed)
    if not 0 < len(tables) <= len(TABLE.findall(page[start:stop])):
        raise ValueError(f"The page has no place for the {len(tables)} tables of {command}")
    return page[:start] + TABLE.sub(lambda _: tables.pop(0), page[start:stop], len(tables)) + page[stop:]


def output_of(command: str, data: Path, work: Path) -> str:
    if not (kept := work / f"{re.sub(r'[^a-z0-9]+', '-', command.lower())}.md").exists():
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = os.environ | {"DATA": str(data.resolve()), "WORK": str(work.resolve()), "PATH": path}
        printed = subprocess.check_output(f"python {command}", shell=True, cwd=ROOT / "benchmarks", env=variables)
        kept.write_bytes(printed)
    return kept.read_text(encoding="utf-8")


def main(data: Path, work: Path, only: str = "") -> None:
    """`only` is a regular expression that picks commands. The scorer lies beside `data`."""
    work.mkdir(parents=True, exist_ok=True)
    for command in COMMAND.findall(PAGE.read_text(encoding="utf-8")):
        if re.search(only, command):
            print(command, flush=True)
            printed = output_of(command, data, work)
            PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), command, printed), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)

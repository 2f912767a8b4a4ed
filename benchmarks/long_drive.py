"""Audits a simulated drive and one ten times as long, each in a process of its own, and compares time and memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "wayside", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise typer.Exit(1)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(length_m: float = 200, seed: int = 31) -> None:
    costs = []
    for length in (length_m, 10 * length_m):
        with TemporaryDirectory() as scratch:
            run("simulate", "-o", scratch, "--seed", seed, "--length", length, "--days", 1)
            costs.append(run("audit", Path(scratch) / "day1.mp4", "-o", Path(scratch) / "survey"))
        print("{:.0f} m: {:.0f} s, {:.0f} MB".format(length, *costs[-1]), flush=True)
    print(
        "Ten times as long: {:.1f} times the time, {:.2f} times the memory.".format(
            *(b / a for a, b in zip(*costs, strict=True))
        )
    )


if __name__ == "__main__":
    typer.run(main)

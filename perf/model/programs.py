"""Runs the two C programs of a build, and reads their CSV."""

from __future__ import annotations

import csv
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.samples import Sample

MODEL, MEASURE = "bin/phaser_model", "bin/phaser_model_measure"


@dataclass(frozen=True)
class Cell:
    scenario: str
    contender: str
    cpus: int
    path: float  # in transfers


def output(program: Path, *arguments: str) -> str:
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def predict(build: Path, *arguments: str) -> list[Cell]:
    rows = csv.DictReader(output(build / MODEL, "--csv", *arguments).splitlines())
    return [Cell(row["scenario"], row["contender"], int(row["cpus"]), float(row["path"]))
            for row in rows]


def measure(build: Path, *arguments: str) -> list[Sample]:
    """A sample's wall_ns is what the barrier adds to a phase."""
    rows = csv.DictReader(output(build / MEASURE, *arguments).splitlines())
    return [Sample(machine="", cpus=2, case="together", contender=row["contender"],
                   wall_ns=float(row["phase_ns"]) - float(row["work_ns"]),
                   latency_before_ns=float(row["latency_before_ns"]),
                   latency_after_ns=float(row["latency_after_ns"]))
            for row in rows]

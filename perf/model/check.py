"""Compares the model's predictions for two CPUs with samples from two real ones."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import median

from bench import regimes
from bench.samples import Sample

# In the model, a stroke of the ping-pong is a write that takes the line and a read that fetches it.
TRANSFERS_PER_STROKE = 2


def _transfer_ns(sample: Sample) -> float:
    return regimes.latency(sample) / TRANSFERS_PER_STROKE


def _row(name: str, path: float, samples: list[Sample]) -> str:
    """Each sample is counted in transfers of its own latency."""
    transfer_ns = median(map(_transfer_ns, samples))
    measured = median(sample.wall_ns / _transfer_ns(sample) for sample in samples)
    error = f"{path / measured - 1:+.0%}" if measured > 0 else "n/a"
    return (f"| {name:13} | {transfer_ns:5.0f} ns | {path:4.1f} ({path * transfer_ns:4.0f} ns) | "
            f"{measured:4.1f} ({measured * transfer_ns:4.0f} ns) | {error:>5} | {len(samples):7} |")


def table(paths: Mapping[str, float], samples: list[Sample]) -> str:
    """Medians for each contender, at each distance at which the CPUs stayed for long enough."""
    rows = [_row(name, path, own)
            for regime in regimes.split(samples) for name, path in paths.items()
            if (own := [sample for sample in regime if sample.contender == name])]
    if not rows:
        raise ValueError("the latency between the CPUs never held steady; is the machine busy?")
    return "\n".join([
        "| Contender     | Transfer | Modelled path  | Measured path  | Error | Samples |",
        "|---------------|---------:|---------------:|---------------:|------:|--------:|",
        *rows]) + "\n"

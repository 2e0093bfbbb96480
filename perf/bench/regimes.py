"""Sorts samples by how far apart the CPUs were while they ran.

A hypervisor moves virtual CPUs between cores that share a cache and cores that do not, which
changes every spinning barrier's time severalfold. A median over both would compare luck. So a
sample counts only if the latency probes on both sides of it agree, and only against samples from
the same regime. On bare metal there is one regime.
"""

from __future__ import annotations

from bisect import bisect_right

from .samples import Sample

# The latencies of one regime lie within this factor of each other.
WIDTH = 1.7
# A regime is reported if it holds this share of the samples.
MIN_SHARE = 0.12


def _ends(sample: Sample) -> tuple[float, float]:
    low, high = sorted((sample.latency_before_ns, sample.latency_after_ns))
    return low, high


def latency(sample: Sample) -> float:
    return sum(_ends(sample)) / 2


def split(samples: list[Sample]) -> list[list[Sample]]:
    """The samples of each regime, nearest first; or none, if the probes say nothing."""
    left = sorted((s for s in samples if 0 < _ends(s)[1] <= WIDTH * _ends(s)[0]), key=latency)
    regimes = []
    while left:
        latencies = [latency(sample) for sample in left]
        spans = [(i, bisect_right(latencies, WIDTH * low)) for i, low in enumerate(latencies)]
        start, end = max(spans, key=lambda span: span[1] - span[0])
        if end - start < MIN_SHARE * len(samples):
            break
        regimes.append(left[start:end])
        del left[start:end]
    return sorted(regimes, key=lambda regime: latency(regime[0]))

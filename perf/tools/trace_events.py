"""Turns the probes that perf script prints into events of the Chrome trace format.

Each thread gets a slice from each arrival until its phase completes, and inside that a slice for
each sleep. Slices of one thread must nest, so its next use of a phaser also ends the outer one.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

Event = dict[str, object]

FIELDS = "trace:comm,pid,tid,time,event,trace"
LINE = re.compile(
    r"\s*(?P<comm>.*?)\s+(?P<pid>\d+)/(?P<tid>\d+)\s+(?P<seconds>\d+)\.(?P<fraction>\d+):"
    r"\s+\w+:(?P<kind>arrive|advance|sleep|wake)(_\d+)?:"
    r".* arg1=(?P<root>0x[0-9a-f]+|\d+) arg2=(?P<phase>0x[0-9a-f]+|\d+)"
)


@dataclass(frozen=True)
class Probe:
    comm: str
    pid: int
    tid: int
    ns: int
    kind: str
    root: int
    phase: int

    @property
    def subject(self) -> tuple[int, int, int]:
        return self.pid, self.root, self.phase


def parse(lines: Iterable[str]) -> Iterator[Probe]:
    for line in lines:
        if found := LINE.match(line):
            ns = int(found["seconds"] + found["fraction"].ljust(9, "0"))
            pid, tid, root, phase = (int(found[key], 0) for key in ("pid", "tid", "root", "phase"))
            yield Probe(found["comm"], pid, tid, ns, found["kind"], root, phase)


class Timeline:
    """Takes probes in the order of time."""

    def __init__(self) -> None:
        self.origin: int | None = None
        self.now = 0
        self.names: dict[int, str] = {}
        self.arrivals: dict[int, Probe] = {}  # these three are by thread
        self.sleeps: dict[int, Probe] = {}
        self.wakes: dict[int, int] = {}
        self.advances: dict[tuple[int, int], Probe] = {}  # the latest of each tree

    def event(self, probe: Probe, name: str, end: int | None = None) -> Event:
        shape: Event = {"ph": "i", "s": "t"}
        if end is not None:
            shape = {"ph": "X", "dur": (end - probe.ns) / 1000}
        return shape | {
            "name": name,
            "pid": probe.pid,
            "tid": probe.tid,
            "ts": (probe.ns - (self.origin or 0)) / 1000,
            "args": {"phaser": hex(probe.root), "phase": probe.phase},
        }

    def end_sleep(self, tid: int) -> Iterator[Event]:
        if sleep := self.sleeps.pop(tid, None):
            self.wakes[tid] = self.now
            yield self.event(sleep, "asleep", self.now)

    def end_arrival(self, tid: int) -> Iterator[Event]:
        if arrival := self.arrivals.pop(tid, None):
            advance = self.advances.get((arrival.pid, arrival.root))
            woken = self.wakes.get(tid, 0)
            if advance and advance.subject == arrival.subject:
                end = max(advance.ns, woken, arrival.ns)
            else:  # it hangs, has moved on, or was released by another process
                end = woken if woken > arrival.ns else self.now
            yield self.event(arrival, "arrived", end)

    def add(self, probe: Probe) -> Iterator[Event]:
        tid = probe.tid
        self.origin = probe.ns if self.origin is None else self.origin
        self.now = probe.ns
        if self.names.get(tid) != probe.comm:
            self.names[tid] = probe.comm
            about: Event = {"pid": probe.pid, "tid": tid, "args": {"name": probe.comm}}
            yield about | {"ph": "M", "name": "thread_name"}
        yield from self.end_sleep(tid)
        arrival = self.arrivals.get(tid)
        if arrival and (probe.kind == "arrive" or probe.subject != arrival.subject):
            yield from self.end_arrival(tid)
        if probe.kind == "arrive":
            self.arrivals[tid] = probe
        elif probe.kind == "sleep":
            self.sleeps[tid] = probe
        elif probe.kind == "advance":
            yield from self.advance(probe)

    def advance(self, probe: Probe) -> Iterator[Event]:
        if previous := self.advances.get((probe.pid, probe.root)):
            for tid, arrival in list(self.arrivals.items()):
                stale = arrival.subject == previous.subject and arrival.ns < previous.ns
                if stale and tid not in self.sleeps:
                    yield from self.end_arrival(tid)
        self.advances[probe.pid, probe.root] = probe
        yield self.event(probe, "advance")

    def finish(self, end_ns: int) -> Iterator[Event]:
        self.now = max(self.now, end_ns)
        for tid in self.names:
            yield from self.end_sleep(tid)
            yield from self.end_arrival(tid)


def convert(lines: Iterable[str], end_ns: int) -> Iterator[Event]:
    """Waits that never ended last until `end_ns`, on the clock of the probes."""
    timeline = Timeline()
    for probe in parse(lines):
        yield from timeline.add(probe)
    yield from timeline.finish(end_ns)

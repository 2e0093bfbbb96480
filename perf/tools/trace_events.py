"""Turns the probes that perf script prints into events of the Chrome trace format.

Each thread gets a slice from each arrival until its phase completes, and inside that a slice for
each sleep. Slices of one thread must nest, so its next use of a phaser also ends the outer one.
A slice is named by the site of the call that began it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from address_map import AddressMap
from call_sites import Site, escape

Event = dict[str, object]

FIELDS = "trace:comm,pid,tid,time,event,trace"
SCRIPT_OPTIONS = ["--ns", "--show-mmap-events", "--show-task-events", "-F", FIELDS]
LINE = re.compile(
    r"\s*(?P<comm>.*?)\s+(?P<pid>\d+)/(?P<tid>\d+)\s+(?P<seconds>\d+)\.(?P<fraction>\d+):"
    r"\s+\w+:(?P<kind>arrive|advance|sleep|wake|site)(_\d+)*:"
    r".* arg1=(?P<root>0x[0-9a-f]+|\d+) arg2=(?P<value>0x[0-9a-f]+|\d+)"
)
NAMES = {"arrived": "{}", "asleep": "asleep in {}"}


@dataclass(frozen=True)
class Probe:
    comm: str
    pid: int
    tid: int
    ns: int
    kind: str
    root: int
    phase: int
    site: Site | None

    @property
    def subject(self) -> tuple[int, int, int]:
        return self.pid, self.root, self.phase


def parse(lines: Iterable[str]) -> Iterator[Probe]:
    """A site probe is not passed on. It gives its site to the probes of the same call."""
    addresses = AddressMap()
    calls: dict[int, tuple[int, Site]] = {}  # each thread's latest, with its root
    for line in lines:
        if not (found := LINE.match(line)):
            addresses.add(line)
            continue
        pid, tid, root, value = (int(found[key], 0) for key in ("pid", "tid", "root", "value"))
        if found["kind"] == "site":
            calls[tid] = root, addresses.site(pid, value)
            continue
        ns = int(found["seconds"] + found["fraction"].ljust(9, "0"))
        call = calls.get(tid)
        site = call[1] if call and call[0] == root else None
        yield Probe(found["comm"], pid, tid, ns, found["kind"], root, value, site)


def sites_in(lines: Iterable[str]) -> set[Site]:
    return {probe.site for probe in parse(lines) if probe.site}


def microseconds(ns: int) -> float:
    """Perfetto multiplies ts and dur by 1000 as doubles. Some versions then round, and others
    truncate, which could end a slice before one inside it. A quarter more is exact for both."""
    return (ns + 0.25) / 1000


class Timeline:
    """Takes probes in the order of time."""

    def __init__(self, labels: Mapping[Site, str]) -> None:
        self.labels = labels
        self.origin: int | None = None
        self.now = 0
        self.names: dict[int, str] = {}
        self.arrivals: dict[int, Probe] = {}  # these three are by thread
        self.sleeps: dict[int, Probe] = {}
        self.wakes: dict[int, int] = {}
        self.advances: dict[tuple[int, int], Probe] = {}  # the latest of each tree

    def event(self, probe: Probe, kind: str, end: int | None = None) -> Event:
        shape: Event = {"ph": "i", "s": "t", "name": kind}
        if end is not None:
            name = NAMES[kind].format(self.labels[probe.site]) if probe.site else kind
            shape = {"ph": "X", "dur": microseconds(end - probe.ns), "name": name}
        return shape | {
            "cat": kind,
            "pid": probe.pid,
            "tid": probe.tid,
            "ts": microseconds(probe.ns - (self.origin or 0)),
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
            about: Event = {"pid": probe.pid, "tid": tid, "args": {"name": escape(probe.comm)}}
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


def convert(lines: Iterable[str], end_ns: int, labels: Mapping[Site, str]) -> Iterator[Event]:
    """Waits that never ended last until `end_ns`, on the clock of the probes."""
    timeline = Timeline(labels)
    for probe in parse(lines):
        yield from timeline.add(probe)
    yield from timeline.finish(end_ns)

"""Merges the statistics that a job's processes kept into one table.

  mpiexec -n 64 phaser-run --stats-dir=stats ./solver
  phaser-report stats

It shows the waiting at each source line and who caused it, the costliest parties, and the ranks
that the others waited for. It can be run while the job is still going.
"""
# This must run on Python 3.6.

import argparse
import collections
import fnmatch
import os
import signal
import sys
from typing import Counter, DefaultDict, Dict, Iterable, Iterator, List, Optional, Sequence, Tuple

import call_sites
import statistics_file
from call_sites import Site, escape, quote
from command import Failure, Installation
from statistics_file import Party, Phaser, Process, Statistics

OTHER_SITES: Site = (None, 0)
CAUSES_SHOWN = 3  # for each site
MINOR_CAUSE = 0.05  # of a site's waiting; less is not shown
PHASERS_SHOWN = 3  # of those that span ranks

Who = Tuple[str, Optional[str], int]  # kind, name and thread; see who()


def duration(ns: int) -> str:
    for unit, scale in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if ns >= scale:
            figure = ns / scale
            return f"{figure:,.{2 if figure < 9.995 else 1 if figure < 99.95 else 0}f} {unit}"
    return f"{ns} ns"


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def where(process: Process) -> str:
    name = f"process {process.pid}" if process.rank is None else f"rank {process.rank}"
    return f"{name} on {escape(process.host)}"


def who(party: Party, process: Process) -> Who:
    """What is the same for a party and its counterparts in other processes."""
    if party.name is not None or party.kind == "others":
        return party.kind, party.name, 0
    return ("main", None, 0) if party.thread == process.pid else (party.kind, None, party.thread)


def party_title(party: Who) -> str:
    kind, name, thread = party
    if name is not None:
        return quote(name)
    if kind == "handle":
        return f"unnamed party on thread {thread}"
    return {"others": "other parties", "main": "main thread"}.get(kind, f"thread {thread}")


def phaser_title(phaser: Phaser) -> str:
    if phaser.name is not None:
        return f"phaser {quote(phaser.name)}"
    return "other phasers" if phaser.is_rest else "unnamed phaser"


class SiteTotal:
    def __init__(self) -> None:
        self.waits = 0
        self.waited_ns = 0
        self.remote_ns = 0  # an estimate, since the files have it only for each phaser
        self.causes: DefaultDict[Who, Counter[Process]] = collections.defaultdict(
            collections.Counter
        )

    def absorb(self, other: "SiteTotal") -> None:
        self.waits += other.waits
        self.waited_ns += other.waited_ns
        self.remote_ns += other.remote_ns
        for party, costs in other.causes.items():
            self.causes[party].update(costs)


class Job:
    """The sums over a job's files."""

    def __init__(self) -> None:
        self.processes: List[Process] = []
        self.waited_ns = 0
        self.sites: DefaultDict[Site, SiteTotal] = collections.defaultdict(SiteTotal)
        self.parties: List[Tuple[Party, Process, str]] = []
        self.remote: DefaultDict[str, Counter[Process]] = collections.defaultdict(
            collections.Counter
        )

    def add(self, statistics: Statistics) -> None:
        process = statistics.process
        self.processes.append(process)
        for phaser in statistics.phasers:
            title = phaser_title(phaser)
            self.waited_ns += phaser.waited_ns
            if phaser.remote_ns or phaser.name is not None:  # else nothing links it to others
                self.remote[title][process] += phaser.remote_ns
            self.parties += [(party, process, title) for party in phaser.parties if party.cost_ns]
            for waiting in phaser.sites:
                total = self.sites[waiting.site]
                total.waits += waiting.waits
                total.waited_ns += waiting.waited_ns
                unexplained_ns = waiting.waited_ns - sum(cause.cost_ns for cause in waiting.causes)
                total.remote_ns += max(0, min(unexplained_ns, phaser.remote_ns))
                for cause in waiting.causes:
                    total.causes[who(cause, process)][process] += cause.cost_ns


def row(ns: int, whole_ns: int, count: str, text: str) -> str:
    return f"{duration(ns):>10} {ns / max(whole_ns, 1):>5.0%} {count:>13}  {text}"


def heading(time: str, count: str, text: str) -> str:
    return f"\n{time:>10} {'share':>5} {count:>13}  {text}"


def shortened(lines: Sequence[str], most: int) -> Iterator[str]:
    yield from lines[:most]
    if len(lines) > most:
        yield f"  and {len(lines) - most:,} more, which --all shows"


def summary(job: Job) -> Iterator[str]:
    processes = counted(len(job.processes), "process", "processes")
    hosts = counted(len({process.host for process in job.processes}), "host", "hosts")
    elapsed = duration(max(process.elapsed_ns for process in job.processes))
    yield f"{processes} on {hosts}, {elapsed} elapsed, {duration(job.waited_ns)} of waiting in all"


def cause_lines(total: SiteTotal) -> Iterator[str]:
    if total.remote_ns > MINOR_CAUSE * total.waited_ns:
        yield f"{'':34}{duration(total.remote_ns)} caused by other ranks"
    sums = collections.Counter({party: sum(by.values()) for party, by in total.causes.items()})
    for place, (party, cost_ns) in enumerate(sums.most_common(CAUSES_SHOWN)):
        if cost_ns > 0 and (place == 0 or cost_ns >= MINOR_CAUSE * total.waited_ns):
            costs = total.causes[party]
            worst, worst_ns = costs.most_common(1)[0]
            whose = where(worst)
            if len(costs) > 1:
                whose = f"{len(costs):,} processes; most, {duration(worst_ns)}, by {whose}"
            yield f"{'':34}{duration(cost_ns)} caused by {party_title(party)} of {whose}"


def site_table(job: Job, most: int, phaser_run: str) -> Iterator[str]:
    labels = call_sites.describe(job.sites, phaser_run)
    labels[OTHER_SITES] = "other sites"
    by_line: Dict[str, SiteTotal] = {}
    for site, total in job.sites.items():
        if by_line.setdefault(labels[site], total) is not total:
            by_line[labels[site]].absorb(total)
    ranked = sorted(by_line.items(), key=lambda item: (-item[1].waited_ns, item[0]))
    if ranked:
        yield heading("waiting", "waits", "call site")
    for label, total in ranked[:most]:
        yield row(total.waited_ns, job.waited_ns, f"{total.waits:,}", label)
        yield from cause_lines(total)
    rest = [total for _, total in ranked[most:]]
    if rest:
        waited_ns, waits = sum(t.waited_ns for t in rest), sum(t.waits for t in rest)
        yield row(waited_ns, job.waited_ns, f"{waits:,}", counted(len(rest), "more", "more"))


def party_table(job: Job, most: int) -> Iterator[str]:
    if job.parties:
        yield heading("cost", "times last", "party")
    for party, process, phaser in sorted(job.parties, key=lambda item: -item[0].cost_ns)[:most]:
        text = f"{party_title(who(party, process))} of {where(process)}, {phaser}"
        yield row(party.cost_ns, job.waited_ns, f"{party.times_last:,}", text)


def late_ranks(job: Job, most: int) -> Iterator[str]:
    """A rank that keeps the others waiting has little waiting for them itself."""
    spanning = [item for item in job.remote.items() if len(item[1]) > 1 and any(item[1].values())]
    spanning.sort(key=lambda item: -sum(item[1].values()))
    for phaser, waits in spanning[: max(PHASERS_SHOWN, most // 3)]:
        ranked = sorted(waits.items(), key=lambda item: item[1])
        median_ns, most_ns = ranked[len(ranked) // 2][1], ranked[-1][1]
        yield (
            f"\nOn {phaser}, a rank's waiting for the other ranks was {duration(median_ns)} at the"
            f" median and {duration(most_ns)} at most."
        )
        late = [(process, ns) for process, ns in ranked if 2 * ns < most_ns]
        yield "The others waited for those that waited least:" if late else "No rank stands out."
        yield from shortened([f"{duration(ns):>10}  {where(by)}" for by, ns in late], most)


def gaps(ranks: Iterable[int]) -> Iterator[str]:
    expected = 0
    for rank in sorted(ranks):
        if rank > expected:
            yield str(expected) if rank == expected + 1 else f"{expected}-{rank - 1}"
        expected = rank + 1


def cautions(job: Job, most: int) -> Iterator[str]:
    unfinished = [process for process in job.processes if not process.is_final]
    if unfinished:
        files = counted(len(unfinished), "file is", "files are")
        yield f"\n{files} not final, from a process that is running or did not exit normally:"
        lines = [f"  {quote(p.path)}: {where(p)}, to {duration(p.elapsed_ns)}" for p in unfinished]
        yield from shortened(lines, most)
    ranks = collections.Counter(p.rank for p in job.processes if p.rank is not None)
    missing = list(gaps(ranks))
    if missing:
        yield f"\nRanks with no file: {', '.join(missing[:most])}{', ...' * (len(missing) > most)}"
    for rank, count in ranks.most_common(1):
        if count > 1:
            yield f"\nRank {rank} has {count:,} files, so these may be from more than one job."


def find_files(names: Iterable[str]) -> List[str]:
    """Each file once, however often it is named."""
    found: Dict[str, str] = {}
    for name in names:
        if os.path.isdir(name):
            folder, entries = name, sorted(fnmatch.filter(os.listdir(name), "phaser-*.json"))
            if not entries:
                raise Failure(f"{quote(name)} has no file named phaser-HOST-PID.json")
        else:
            folder, entries = os.path.dirname(name), [os.path.basename(name)]
        real_folder = os.path.realpath(folder)
        for entry in entries:
            found.setdefault(os.path.join(real_folder, entry), os.path.join(folder, entry))
    return list(found.values())


def read_job(paths: Iterable[str]) -> Tuple[Job, List[str]]:
    """Also returns a line for each file that was left out."""
    job, broken = Job(), []
    for path in paths:
        try:
            job.add(statistics_file.read(path))
        except (OSError, ValueError) as error:
            broken.append(f"  {quote(path)}: {getattr(error, 'strerror', error)}")
    job.processes.sort(key=lambda process: process.rank or 0)
    return job, broken


def encoded(*sections: Iterable[str]) -> bytes:
    """As UTF-8, like the library's reports, whatever the locale."""
    return "".join(line + "\n" for section in sections for line in section).encode()


def main(installation: Installation) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder of them")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="rows in each list (10)")
    parser.add_argument(
        "--all", action="store_const", dest="top", const=sys.maxsize, help="every row"
    )
    options = parser.parse_args()
    top = options.top
    if top < 1:
        parser.error("--top needs at least 1")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    job, broken = read_job(find_files(options.paths))
    if job.processes:
        sites = site_table(job, top, installation.phaser_run)
        sections = summary(job), sites, party_table(job, top), late_ranks(job, top)
        sys.stdout.buffer.write(encoded(*sections, cautions(job, top)))
        sys.stdout.flush()
    if broken:
        title = f"phaser-report: left out {counted(len(broken), 'file', 'files')}:"
        sys.stderr.buffer.write(encoded([title], shortened(broken, top)))
    return 1 if broken else 0

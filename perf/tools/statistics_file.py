"""Reads and checks a file of PHASER_STATS_DIR. This must run on Python 3.6."""

import json
from typing import Any, Dict, List, NamedTuple, Optional

from call_sites import Site

FORMAT = "libphaser statistics"
VERSION = 1

Object = Dict[str, Any]


class Party(NamedTuple):
    kind: str
    name: Optional[str]
    thread: int
    cost_ns: int
    times_last: int  # 0 for the cause of a site's waiting


class Waiting(NamedTuple):
    site: Site
    waits: int
    waited_ns: int
    causes: List[Party]


class Phaser(NamedTuple):
    name: Optional[str]
    is_rest: bool
    waited_ns: int
    remote_ns: int
    parties: List[Party]
    sites: List[Waiting]


class Process(NamedTuple):
    path: str
    host: str
    pid: int
    rank: Optional[int]
    elapsed_ns: int
    is_final: bool


class Statistics(NamedTuple):
    process: Process
    phasers: List[Phaser]


def invalid(key: str, expected: str) -> ValueError:
    return ValueError(f'"{key}" is missing or is not {expected}')


def number(source: Object, key: str) -> int:
    value = source.get(key)
    if type(value) is not int or not 0 <= value < 1 << 64:
        raise invalid(key, "a count")
    return value


def text(source: Object, key: str) -> str:
    value = source.get(key)
    if not isinstance(value, str):
        raise invalid(key, "a string")
    return value


def optional_text(source: Object, key: str) -> Optional[str]:
    return None if source.get(key) is None else text(source, key)


def objects(source: Object, key: str) -> List[Object]:
    value = source.get(key)
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise invalid(key, "a list of objects")
    return value


def party(source: Object, times_last: int = 0) -> Party:
    kind, name = text(source, "kind"), optional_text(source, "name")
    return Party(kind, name, number(source, "thread"), number(source, "cost_ns"), times_last)


def waiting(source: Object) -> Waiting:
    site = optional_text(source, "module"), number(source, "offset")
    causes = [party(cause) for cause in objects(source, "causes")]
    return Waiting(site, number(source, "waits"), number(source, "waited_ns"), causes)


def phaser(source: Object) -> Phaser:
    return Phaser(
        optional_text(source, "name"),
        source.get("rest") is True,
        number(source, "waited_ns"),
        number(source, "remote_ns"),
        [party(item, number(item, "times_last")) for item in objects(source, "parties")],
        [waiting(item) for item in objects(source, "sites")],
    )


def read(path: str) -> Statistics:
    """Raises OSError, or a ValueError that says what is wrong with the contents."""
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        try:
            top = json.load(file)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not JSON ({error})") from error
    if not isinstance(top, dict) or top.get("format") != FORMAT:
        raise ValueError(f"it does not hold {FORMAT}")
    if number(top, "version") != VERSION:
        raise ValueError(f"it has version {top['version']}, and this command reads only {VERSION}")
    if not isinstance(top.get("final"), bool):
        raise invalid("final", "true or false")
    rank = None if top.get("rank") is None else number(top, "rank")
    host, pid, elapsed_ns = text(top, "host"), number(top, "process"), number(top, "elapsed_ns")
    process = Process(path, host, pid, rank, elapsed_ns, top["final"])
    return Statistics(process, [phaser(item) for item in objects(top, "phasers")])

"""Turns the addresses of traced processes into call sites, from the mappings that perf recorded."""

from __future__ import annotations

import functools
import re
import struct

from call_sites import Site

NUMBER = r"(0x[0-9a-f]+|0)"
MAPPING = re.compile(
    rf" PERF_RECORD_MMAP2? (\d+)/\d+: \[{NUMBER}\({NUMBER}\) @ {NUMBER}[^]]*\]: \S+ (.*)"
)
FORK = re.compile(r" PERF_RECORD_FORK\((\d+):\d+\):\((\d+):\d+\)")
PT_LOAD = 1


@functools.cache
def segments(path: str) -> list[tuple[int, int, int]]:
    """The file offset, size and address of each loaded part of a 64-bit ELF file."""
    try:
        with open(path, "rb") as file:
            magic, table, size, count = struct.unpack("=5s27xQ14xHH", file.read(58))
            file.seek(table)
            entries = [file.read(size) for _ in range(count if magic == b"\x7fELF\2" else 0)]
        fields = [struct.unpack_from("=I4xQQ8xQ", entry) for entry in entries]
    except (OSError, ValueError, struct.error):
        return []
    return [(start, length, address) for kind, start, address, length in fields if kind == PT_LOAD]


class AddressMap:
    """Takes the lines of perf script in the order of time."""

    def __init__(self) -> None:
        self.mappings: dict[int, list[tuple[int, int, int, str]]] = {}  # by process, oldest first
        self.known: dict[tuple[int, int], Site] = {}

    def add(self, line: str) -> None:
        if found := MAPPING.search(line):
            pid, start, length, offset = (int(found[group], 0) for group in (1, 2, 3, 4))
            self.mappings.setdefault(pid, []).append((start, length, offset, found[5]))
            self.known.clear()
        elif (found := FORK.search(line)) and found[1] != found[2]:
            self.mappings[int(found[1])] = list(self.mappings.get(int(found[2]), []))
            self.known.clear()

    def search(self, pid: int, address: int) -> Site:
        for start, length, offset, path in reversed(self.mappings.get(pid, [])):
            if start <= address < start + length:
                in_file = address - start + offset
                for part, size, linked_at in segments(path):
                    if part <= in_file < part + size:
                        return path, in_file - part + linked_at
                break
        return None, address

    def site(self, pid: int, return_address: int) -> Site:
        key = pid, return_address - 1  # which is inside the call
        if key not in self.known:
            self.known[key] = self.search(*key)
        return self.known[key]

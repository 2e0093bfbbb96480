"""Writes names and call sites as the library's reports do. This must run on Python 3.6."""

import subprocess
from typing import Dict, Iterable, Optional, Tuple

from command import Failure

Site = Tuple[Optional[str], int]  # a module and an offset in it, or None and an address


def escape_character(character: str) -> str:
    if character.isprintable():
        return "\\" + character if character in '"\\' else character
    is_byte = "\udc80" <= character <= "\udcff"
    encoded = character.encode("utf-8", "surrogateescape" if is_byte else "surrogatepass")
    return "".join(f"\\x{byte:02x}" for byte in encoded)


def escape(text: str) -> str:
    return "".join(map(escape_character, text))


def quote(text: str) -> str:
    return f'"{escape(text)}"'


def describe(sites: Iterable[Site], phaser_run: str) -> Dict[Site, str]:
    """The function, file and line of each site, as far as they can be found."""
    distinct = list(set(sites))
    lines = "".join(
        f"{offset:#x}\n" if module is None else f"{quote(module)}+{offset:#x}\n"
        for module, offset in distinct
    )
    result = subprocess.run([phaser_run, "--lines"], input=lines.encode(), stdout=subprocess.PIPE)
    if result.returncode != 0:
        raise Failure(f"phaser-run --lines ended with status {result.returncode}")
    return dict(zip(distinct, result.stdout.decode().split("\n")))

"""Writes the man pages from the headers' comments: man_pages.py VERSION FOLDER HEADER...

A comment that opens with two stars starts "name, name - summary", and documents the declarations
up to the next blank line. "@name: text" lines form a list, "Return:" and "Environment:" start
sections, and other lines are paragraphs. A public function without such a comment is an error.
"""

import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

COMMENT = re.compile(r"/\*\*\n(.*?) \*/\n(.*?)(?:\n\n|\Z)", re.S)
FUNCTION = re.compile(r"^PHASER_API [^(]*?(\w+)\(", re.M)
RESULT = re.compile(r"^ +(PHASER_\w+) = -\d+,? +/\* (.*?) \*/", re.M)
ENUM = re.compile(r"^typedef enum .*?^} (\w+);", re.M | re.S)
SECTIONS = {"Return:": "RETURN VALUE", "Environment:": "ENVIRONMENT"}
OPTIONAL_PARTS = ("hwloc", "mpi")
OVERVIEW = "phaser"


@dataclass
class Page:
    names: list[str]
    summary: str
    lines: list[str]
    declarations: str
    header: Path


def read_pages(header: Path) -> list[Page]:
    source = header.read_text(encoding="utf-8")
    pages = []
    for comment, declarations in COMMENT.findall(source):
        lines = [line[3:] for line in comment.splitlines()]
        title = lines.pop(0)
        while lines and lines[0] and not lines[0].startswith("@"):
            title += " " + lines.pop(0).strip()
        names, summary = title.split(" - ", 1)
        pages.append(Page(names.split(", "), summary, lines, declarations, header))
    missing = set(FUNCTION.findall(source)).difference(*(page.names for page in pages))
    if missing:
        sys.exit(f"{header}: no comment documents {', '.join(sorted(missing))}")
    return pages


def escape(text: str) -> str:
    return re.sub(r"^(?=[.'])", r"\\&", text.replace("\\", r"\e").replace("-", r"\-"), flags=re.M)


def prose(text: str) -> str:
    text = re.sub(r"@(\w+)", r"\\fI\1\\fP", escape(text.strip()))
    return re.sub(r"\b(phaser_\w+|PHASER_\w+)", r"\\fB\1\\fP", text)


def item(tag: str, text: str) -> str:
    return f".TP\n.B {tag}\n{prose(text)}"


def body(lines: list[str]) -> list[str]:
    out = [".SH DESCRIPTION"]
    new_paragraph = False
    for line in lines:
        first, _, rest = line.partition(" ")
        if first in SECTIONS:
            out.append(f".SH {SECTIONS[first]}")
            out += [prose(rest)] if rest else []
        elif re.fullmatch(r"@\w+:", first):
            out.append(item(first[1:-1], rest))
        elif line:
            out += [".PP"] if new_paragraph and not out[-1].startswith(".SH") else []
            out.append(prose(line))
        new_paragraph = not line
    return out


def synopsis(page: Page, enums: dict[str, str]) -> list[str]:
    header = f"phaser/{page.header.name}" if page.header.stem in OPTIONAL_PARTS else "phaser.h"
    parts = [f"#include <{header}>"]
    if page.names != [OVERVIEW]:
        parts += [code for name, code in enums.items() if name in page.declarations]
        functions = page.declarations.split("PHASER_API ")
        if len(functions) == 1:
            parts.append(page.declarations)
        for function in functions[1:]:
            parts.append(textwrap.fill(" ".join(function.split()), 70, subsequent_indent=" " * 8))
    return [".SH SYNOPSIS", ".nf", escape("\n\n".join(parts)), ".fi"]


def index(pages: list[Page], sources: str) -> list[str]:
    out = [".SH ERRORS"] + [item(name, text) for name, text in RESULT.findall(sources)]
    out.append(".SH SEE ALSO")
    for page in pages:
        if page.names != [OVERVIEW]:
            out.append(item(", ".join(f"{name}(3)" for name in page.names), page.summary))
    return out


def write_page(folder: Path, version: str, page: Page, section: int, content: list[str]) -> None:
    directory = folder / f"man{section}"
    directory.mkdir(parents=True, exist_ok=True)
    first = page.names[0]
    lines = [f'.TH {first} {section} "" "libphaser {version}"', ".nh", ".ad l", ".SH NAME"]
    lines += [escape(f"{', '.join(page.names)} - {page.summary}"), *content, ""]
    (directory / f"{first}.{section}").write_text("\n".join(lines), encoding="utf-8")
    for name in page.names[1:]:
        link = f".so man{section}/{first}.{section}\n"
        (directory / f"{name}.{section}").write_text(link, encoding="utf-8")


def main() -> None:
    version, folder, *names = sys.argv[1:]
    headers = [Path(name) for name in names]
    sources = "\n".join(header.read_text(encoding="utf-8") for header in headers)
    enums = {match[1]: match[0] for match in ENUM.finditer(sources)}
    pages = [page for header in headers for page in read_pages(header)]
    for page in pages:
        content = synopsis(page, enums) + body(page.lines)
        if page.names == [OVERVIEW]:
            write_page(Path(folder), version, page, 7, content + index(pages, sources))
        else:
            see_also = [".SH SEE ALSO", f".BR {OVERVIEW} (7)"]
            write_page(Path(folder), version, page, 3, content + see_also)


if __name__ == "__main__":
    main()

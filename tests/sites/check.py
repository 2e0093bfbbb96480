"""check.py SOURCE COMMAND...: hang reports give the program's own lines.

For each line of SOURCE that starts with AT(, COMMAND is run with that line's number. It makes the
call on that line and then hangs. The watchdog's report must give that line, and none outside SOURCE.
"""
import os
import re
import subprocess
import sys
from pathlib import Path

SITE = re.compile(r'(?:at|from) "([^"]+)"\+(0x[0-9a-f]+)')
HEADER = re.compile(r"include/phaser/\w+\.hpp:")


def first_report(command: list[str]) -> str:
    """Reads up to the line that gives the site of a waiter, which every such report has."""
    environment = {**os.environ, "PHASER_WATCHDOG": "10ms"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as program:
        assert program.stderr
        report = ""
        while not re.search(r"\n    at .*\n", report):
            more = os.read(program.stderr.fileno(), 65536)
            if not more:
                break
            report += more.decode()
        program.terminate()
        return report + program.communicate()[1].decode()


def source_line(module: str, offset: str) -> str:
    """The innermost frame that is not in one of the library's C++ headers, as NAME:LINE."""
    frames = subprocess.check_output(["addr2line", "-i", "-e", module, offset], text=True)
    outside = [frame for frame in frames.splitlines() if not HEADER.search(frame)]
    return Path((outside or [frames])[0].split(" (")[0].strip()).name


def main() -> int:
    source = Path(sys.argv[1])
    numbers = [number for number, line in enumerate(source.read_text().splitlines(), 1)
               if line.lstrip().startswith("AT(")]
    assert numbers, "no line is marked"
    failed = False
    for number in numbers:
        report = first_report([*sys.argv[2:], str(number)])
        lines = {source_line(*site) for site in SITE.findall(report)}
        if f"{source.name}:{number}" not in lines or any(
                not line.startswith(f"{source.name}:") for line in lines):
            print(f"The call on line {number} gave {sorted(lines)}:\n{report}")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())

"""phaser-run --lines, with the real addr2line and with one that answers as told."""

from __future__ import annotations

import os
import shutil
import subprocess
import unittest

from tools_support import BIN, RUN, Case, address_of, line_of

PROGRAM = BIN / "tools_pthread"
MAIN = address_of(PROGRAM, "main")
SITE = f'"{PROGRAM}"+{MAIN:#x}'
MOCK = """#!/bin/sh
echo >>calls
while read -r offset; do echo "$offset"; cat answer; done
"""


class Lines(Case):
    def setUp(self) -> None:
        super().setUp()
        self.line = self.lines(SITE)[0]

    def lines(self, text: str) -> tuple[str, str]:
        status, output, errors = self.call(RUN, "--lines", text=text)
        self.assertEqual(status, 0, errors)
        return output, errors

    def answered(self, answer: bytes, text: str = SITE) -> str:
        self.script("addr2line", MOCK)
        (self.folder / "answer").write_bytes(answer)
        return self.lines(text)[0]

    def test_each_site_is_rewritten_in_place(self) -> None:
        self.assertRegex(self.line, rf"^main \(\S*/{line_of('main')}\)$")
        text = 'a "name" at {0}, {0}\n\0 0x1234 "open\n{0}'
        self.assertEqual(self.lines(text.format(SITE)), (text.format(self.line), ""))

    def test_what_only_looks_like_a_site_is_kept(self) -> None:
        in_name = SITE.replace('"', '\\"')
        text = f'"{in_name}"\n"x\\\\" "{PROGRAM}" +0x1 "relative"+0x1 "/a"+0x "/a\\x00"+0x1\n'
        text += f'"/{"a" * 5000}"+0x1 "{PROGRAM}\n"+0x1 "\\'
        self.assertEqual(self.lines(text), (text, ""))

    def test_a_path_is_unquoted_and_reaches_no_shell(self) -> None:
        shutil.copy(PROGRAM, self.folder / 'a "b" \\ $(c)\n\udcff')
        site = f'"{self.folder}/a \\"b\\" \\\\ $(c)\\x0a\\xff"+{MAIN:#x}'
        self.assertEqual(self.lines(site), (self.line, ""))

    def test_without_debug_information_the_symbol_or_the_site_remains(self) -> None:
        copy = self.folder / "copy"
        site = f'"{copy}"+{MAIN:#x}'
        for option, expected in ("-g", f"main ({copy}+{MAIN:#x})"), ("-s", site):
            subprocess.run(["strip", option, "-o", copy, PROGRAM], check=True)
            output, errors = self.lines(f"{site}\n{site}")
            self.assertEqual(output, f"{expected}\n{expected}")
            self.assertEqual(errors.count("build it with -g"), 1)

    def test_a_module_that_cannot_be_read_is_named(self) -> None:
        os.mkfifo(self.folder / "pipe")
        self.script("text", "not a program")
        for name, cause in ("absent", "no such"), ("pipe", "no such"), ("text", "cannot read"):
            site = f'"{self.folder}/{name}"+0x10'
            output, errors = self.lines(site)
            self.assertEqual(output, site)
            self.assertRegex(errors, f'{name}": .*{cause}')

    def test_without_addr2line_the_report_is_kept(self) -> None:
        self.env["PATH"] = str(self.folder)
        output, errors = self.lines(SITE)
        self.assertEqual(output, SITE)
        self.assertIn("cannot run addr2line", errors)

    def test_frames_in_our_headers_are_passed_over(self) -> None:
        ours = b"phaser::wait()\n/usr/include/phaser/party.hpp:7\n"
        theirs = b"step(int)\n/src/step.hpp:12 (discriminator 3)\n"
        self.assertEqual(self.answered(ours * 2 + theirs), "step(int) (/src/step.hpp:12)")
        self.assertEqual(self.answered(ours), "phaser::wait() (/usr/include/phaser/party.hpp:7)")

    def test_an_inlined_wrapper_is_given_the_line_of_its_use(self) -> None:
        wrapper, use = b"meet\n/src/a.cpp:5\n", b"step\n/src/a.cpp:9\nmain\n/src/a.cpp:40\n"
        library = b"std::invoke\n/usr/include/c++/12/bits/invoke.h:61\n"
        self.assertEqual(self.answered(wrapper + library), "meet (/src/a.cpp:5)")
        self.assertEqual(
            self.answered(wrapper + library + use), "meet (/src/a.cpp:5) inlined at /src/a.cpp:9"
        )

    def test_the_answer_stays_text(self) -> None:
        long = "f" * 254 + "é" * 300
        answer = f'{long}\x1b[2J"\né\n\u202e'.encode() + b"\xff.c:3\n"
        expected = f'{long}\\x1b[2J\\" (é\\x0a\\xe2\\x80\\xae\\xff.c:3)'
        self.assertEqual(self.answered(answer), expected)

    def test_a_source_file_below_the_current_folder_is_shown_relative_to_it(self) -> None:
        self.script("a.c", "")
        answer = f"f\n{self.folder}/../{self.folder.name}/./a.c:3\n"
        self.assertEqual(self.answered(answer.encode()), "f (a.c:3)")

    def test_a_modules_sites_are_looked_up_together_and_once(self) -> None:
        text = "".join(f'"{PROGRAM}"+{number % 20:#x}\n' for number in range(20000))
        self.assertEqual(self.answered(b"f\na.c:1\n", text), "f (a.c:1)\n" * 20000)
        self.assertEqual((self.folder / "calls").read_text(), "\n")

    def test_a_line_is_passed_on_before_the_input_ends(self) -> None:
        process = self.start(RUN, "--lines")
        assert process.stdin and process.stdout
        print(SITE, file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), self.line + "\n")

    def test_files_are_read_in_turn_and_a_missing_one_is_named(self) -> None:
        self.script("log", f"{SITE}\n")
        status, output, errors = self.call(RUN, "--lines", "log", "absent", "-", text="in")
        self.assertEqual((status, output), (125, f"{self.line}\nin"))
        self.assertIn('cannot read "absent"', errors)
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write", self.call(RUN, "--lines", "log", stdout=full)[2])


if __name__ == "__main__":
    unittest.main()

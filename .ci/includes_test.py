#!/usr/bin/env python3
"""Tests includes.py on small made-up trees."""
import contextlib
import io
import tempfile
import unittest
from pathlib import Path

import includes


def check(tree: dict[str, str], *folders: str) -> tuple[int, str]:
    """`tree` gives each file the names that it includes. Returns the exit status and the output."""
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        for layer in includes.LAYERS:
            (root / layer).mkdir()
        for name, headers in tree.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            lines = [f"#include {h}\n" if h.startswith("<") else f'#include "{h}"\n' for h in headers.split()]
            (root / name).write_text("".join(lines))
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            return includes.main(root, list(folders)), output.getvalue()


class IncludesTest(unittest.TestCase):
    def assert_allowed(self, source: str, header: str) -> None:
        self.assertEqual(check({source: header, header: ""}), (0, ""))

    def assert_fault(self, tree: dict[str, str], text: str) -> None:
        status, output = check(tree)
        self.assertEqual(status, 1)
        self.assertIn(text, output)

    def assert_refused(self, source: str, header: str, rule: str) -> None:
        self.assert_fault({source: header, header: ""}, rule)

    def test_a_folder_includes_only_from_its_right(self) -> None:
        self.assert_allowed("cli/a.c", "sim/b.h")
        self.assert_refused("sim/a.c", "cli/b.h", "only from its right")
        self.assert_refused("sim/tests/a.c", "bench/b.h", "only from its right")

    def test_a_fault_names_its_file_and_line(self) -> None:
        self.assert_fault({"sim/a.c": "<stdio.h> cli/b.h", "cli/b.h": ""}, "sim/a.c:2: includes cli/b.h")

    def test_no_spelling_hides_an_include(self) -> None:
        for spelling in ("../cli/b.h", "<cli/b.h>", "sim/../cli/b.h"):
            self.assert_fault({"sim/a.c": spelling, "cli/b.h": ""}, "includes cli/b.h")

    def test_a_private_header_stays_in_its_room(self) -> None:
        self.assert_allowed("sim/engine/a.c", "sim/engine/b_private.h")
        self.assert_allowed("sim/tests/a.c", "sim/engine/b_private.h")
        for source in ("sim/queue/a.c", "bench/a.c", "bench/tests/a.c"):
            self.assert_refused(source, "sim/engine/b_private.h", "private header")

    def test_the_library_is_used_through_its_public_headers(self) -> None:
        self.assertEqual(check({"sim/a.c": "migpolicy/b.h", "policies/include/migpolicy/b.h": ""}), (0, ""))
        self.assert_allowed("sim/a.c", "policies/support/b.h")
        self.assert_allowed("sim/tests/a.c", "policies/index/b.h")
        self.assert_allowed("bench/measure/a.c", "policies/index/b.h")
        self.assert_refused("bench/gate/a.c", "policies/index/b.h", "only migpolicy/")

    def test_the_product_includes_nothing_of_the_tests(self) -> None:
        self.assert_refused("sim/a.c", "sim/tests/b.h", "only tests")

    def test_a_circle_of_modules_may_pass_through_their_c_files(self) -> None:
        tree = {"sim/a.h": "", "sim/b.h": "sim/c.h", "sim/c.h": "", "sim/a.c": "sim/a.h sim/b.h"}
        self.assertEqual(check(tree), (0, ""))
        self.assert_fault({**tree, "sim/c.c": "sim/a.h"}, "modules, sim/a -> sim/b -> sim/c -> sim/a:")

    def test_rooms_may_form_a_circle_though_their_modules_do_not(self) -> None:
        tree = {"sim/x/a.c": "sim/y/b.h", "sim/y/b.h": "", "sim/y/c.c": "sim/x/d.h", "sim/x/d.h": ""}
        self.assert_fault(tree, "rooms, sim/x -> sim/y -> sim/x:")
        self.assertNotIn("modules", check(tree)[1])

    def test_only_the_given_folders_are_reported(self) -> None:
        tree = {"sim/a.c": "cli/b.h", "cli/b.h": ""}
        self.assertEqual([check(tree, folder)[0] for folder in ("sim", "traces", "smi")], [1, 0, 2])


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/env python3
"""Checks the #include lines of the C code against the rules in docs/architecture.md.

Usage: includes.py [FOLDER...]   With folders, only the faults that lie in them are shown.

A folder is one of LAYERS, a room is any directory in it, and a module is a .c file with its .h.
"""
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

LAYERS = ("cli", "bench", "serve", "plots", "sim", "traces", "policies")  # Each may include those on its right.
PUBLIC_HEADERS = "policies/include"
OPEN_ROOMS = (f"{PUBLIC_HEADERS}/migpolicy", "policies/support")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


class Include(NamedTuple):
    source: PurePosixPath
    line: int
    header: PurePosixPath

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


class Fault(NamedTuple):
    includes: list[Include]
    rule: str

    def __str__(self) -> str:
        return "\n    ".join([self.rule + ":", *map(str, self.includes)])


def read_includes(root: Path) -> Iterator[Include]:
    """Yields the includes of the project's own headers, found as the compiler finds them."""
    paths = {PurePosixPath(path.relative_to(root)) for layer in LAYERS for path in (root / layer).rglob("*.[ch]")}
    for source in sorted(paths):
        if "/tests/data/" in str(source):
            continue
        for number, line in enumerate((root / source).read_text(encoding="utf-8").splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            for base in ([str(source.parent)] if match[1] == '"' else []) + [".", PUBLIC_HEADERS]:
                if (header := PurePosixPath(os.path.normpath(f"{base}/{match[2]}"))) in paths:
                    yield Include(source, number, header)
                    break


def broken_rule(include: Include) -> str | None:
    source, header = include.source, include.header
    folder, header_folder = source.parts[0], header.parts[0]
    is_test = "tests" in source.parts
    if LAYERS.index(header_folder) < LAYERS.index(folder):
        return f"a folder includes only from its right in {' '.join(LAYERS)}"
    if "tests" in header.parts and not is_test:
        return "only tests include a header of the tests"
    if header.name.endswith("_private.h") and header.parent != source.parent:
        if not (is_test and folder == header_folder):
            return "a private header is for its own room and its folder's tests"
    if header_folder == "policies" and folder != "policies" and str(header.parent) not in OPEN_ROOMS:
        if not (is_test or source.is_relative_to("bench/measure")):
            return "only migpolicy/ and policies/support/ of the library may be included from outside it"
    return None


def shortest_circle(start: str, edges: dict[str, dict[str, Include]]) -> list[Include]:
    """Returns the fewest includes that lead from `start` back to it, or none."""
    queue: deque[tuple[str, list[Include]]] = deque([(start, [])])
    seen = set()
    while queue:
        unit, path = queue.popleft()
        for target, include in edges.get(unit, {}).items():
            if target == start:
                return path + [include]
            if target not in seen:
                seen.add(target)
                queue.append((target, path + [include]))
    return []


def circles(includes: list[Include], kind: str, unit_of: Callable[[PurePosixPath], PurePosixPath]) -> Iterator[Fault]:
    """Yields circles until each unit that lies on one has been named."""
    edges: dict[str, dict[str, Include]] = {}
    for include in includes:
        source, target = str(unit_of(include.source)), str(unit_of(include.header))
        if source != target:
            edges.setdefault(source, {}).setdefault(target, include)
    named: set[str] = set()
    for start in edges:
        if start not in named and (circle := shortest_circle(start, edges)):
            units = [str(unit_of(include.source)) for include in circle]
            named.update(units)
            yield Fault(circle, f"a circle of {kind}, {' -> '.join(units + [start])}")


def find_faults(root: Path) -> list[Fault]:
    includes = list(read_includes(root))
    return [
        *(Fault([include], rule) for include in includes if (rule := broken_rule(include))),
        *circles(includes, "modules", lambda path: path.with_suffix("")),
        *circles(includes, "rooms", lambda path: path.parent),
    ]


def main(root: Path, folders: list[str]) -> int:
    for folder in folders or LAYERS:
        if not (root / folder).is_dir():
            print(f"includes.py: {root} has no folder {folder}", file=sys.stderr)
            return 2
    faults = [fault for fault in find_faults(root)
              if any(include.source.is_relative_to(folder)
                     for include in fault.includes for folder in folders or LAYERS)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent.parent, sys.argv[1:]))

"""Holds scenarios/schema.json true to the loader. Usage: schema_test.py MIGSIM"""

import copy
import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

import yaml
from jsonschema import Draft202012Validator

ROOT = pathlib.Path(__file__).resolve().parents[2]
MIGSIM = pathlib.Path(sys.argv.pop()).resolve()
SCHEMA = json.loads((ROOT / "scenarios/schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
SAMPLES = list(yaml.safe_load_all((ROOT / "cli/tests/data/every-key.yaml").read_text()))
REMOVED = object()


def walk(schema, value, path=()):
    """Each part of a value, with each part of the schema that accepts it."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rsplit("/", 1)[1]]
    yield schema, value, path
    for branch in schema.get("anyOf", []):
        if VALIDATOR.evolve(schema=branch).is_valid(value):
            yield from walk(branch, value, path)
    if isinstance(value, dict):
        for key, child in value.items():
            part = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            if part:
                yield from walk(part, child, (*path, key))
    if isinstance(value, list) and "items" in schema:
        for index, child in enumerate(value):
            yield from walk(schema["items"], child, (*path, index))


def parts():
    return ((sample, *part) for sample in SAMPLES for part in walk(SCHEMA, sample))


def closed_objects(schema):
    if isinstance(schema, dict) and schema.get("additionalProperties") is False:
        yield id(schema)
    if isinstance(schema, (dict, list)):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from closed_objects(part)


def changed(sample, path, value):
    parent = result = copy.deepcopy(sample)
    for step in path[:-1]:
        parent = parent[step]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return result


class SchemaTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        for path in (ROOT / "bench/tests/data/parsers").glob("*/*.*"):
            shutil.copy(path, self.folder)

    def complaint(self, scenario):
        """What the loader has against it, or None."""
        command = ["check"]
        if "plan" in scenario:
            command = ["plan"]
        if "sweep" in scenario:
            command = ["sweep", "--shard", "0/2", "--out", tempfile.mkdtemp(dir=self.folder)]
        (self.folder / "s.json").write_text(json.dumps(scenario))
        done = subprocess.run([MIGSIM, *command, "s.json"], cwd=self.folder, capture_output=True, text=True)
        self.assertIn(done.returncode, (0, 1, 2), done.stderr)
        return done.stderr if done.returncode == 2 else None

    def expected_names(self, scenario):
        complaint = self.complaint(scenario)
        names = re.search(r"one of:? (.*)", complaint or "")
        self.assertTrue(names, complaint)
        return set(re.findall(r"[-\w]+", names[1]))

    def test_both_accept_the_samples_and_the_shipped_scenarios(self):
        Draft202012Validator.check_schema(SCHEMA)
        for sample in SAMPLES:
            VALIDATOR.validate(sample)
            self.assertIsNone(self.complaint(sample))
        for path in (ROOT / "scenarios").glob("*.yaml"):
            VALIDATOR.validate(yaml.safe_load(path.read_text()))

    def test_every_object_has_the_loaders_keys(self):
        unseen = set(closed_objects(SCHEMA))
        for sample, schema, _, path in parts():
            if id(schema) in unseen:
                unseen.remove(id(schema))
                with self.subTest(path):
                    wrong = changed(sample, (*path, "zzz"), 1)
                    if schema.get("maxProperties"):
                        wrong = changed(sample, path, {"zzz": 1})
                    ours = set(schema["properties"])
                    if schema is SCHEMA["$defs"]["node_group"]:
                        ours.add("file")  # Which makes it the other kind of entry.
                    self.assertEqual(self.expected_names(wrong), ours)
        self.assertFalse(unseen)

    def test_choices_are_the_loaders(self):
        actions = {name for kind in SCHEMA["$defs"]["event"]["anyOf"] for name in kind["properties"]["do"]["enum"]}
        for sample, schema, _, path in parts():
            if "enum" in schema:
                with self.subTest(path):
                    complaint = self.complaint(changed(sample, path, "zzz"))
                    listed = re.search(r"one of:? (.*?)(,? or a |$)", complaint)
                    ours = actions if path[-1] == "do" else {str(name) for name in schema["enum"] if name}
                    words = set(re.findall(r"[-\w]+", listed[1] if listed else complaint))
                    if path == ("queue",):  # One that the manual does not offer yet needs no place in the schema.
                        words &= set(re.findall(r"`([-\w]+)`", (ROOT / "docs/scenario.md").read_text()))
                    self.assertEqual(ours, words if listed else ours & words)

    def test_the_loader_refuses_what_the_schema_does(self):
        refused = 0
        for sample, schema, value, path in parts():
            changes = [((*path, key), REMOVED) for key in schema.get("required", [])]
            changes += [(path, schema[end] + step) for end, step in (("minimum", -1), ("maximum", 1)) if end in schema]
            changes += [(path, other) for other in ([[]], "zzz") if path and "anyOf" not in schema]
            for where, other in changes:
                wrong = changed(sample, where, other)
                if not VALIDATOR.is_valid(wrong):
                    refused += 1
                    with self.subTest((where, other)):
                        self.assertIsNotNone(self.complaint(wrong))
        self.assertGreater(refused, 300)


if __name__ == "__main__":
    unittest.main()

"""The modules that a regular install compiles. .ci/try-wheel runs all tests on such an install."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
LISTED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["irtool"]["compiled"]
SOURCES = [ROOT / name.replace("irtool/passes/", "passes/") for name in LISTED]


def test_every_listed_module_exists():
    assert [source for source in SOURCES if not source.exists()] == []


def test_none_caches_a_property_in_its_instance():
    """A compiled class has no `__dict__`, and mypyc would silently compute the value at every use."""
    decorators = ("@cached_property", "@computed")
    assert [source for source in SOURCES if any(name in source.read_text("utf-8") for name in decorators)] == []

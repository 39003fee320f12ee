"""The modules that a regular install compiles. .ci/try-wheel runs all tests on such an install."""

import inspect
import re
import tomllib
from pathlib import Path

from irtool.rewrite import Builder, apply_patterns

ROOT = Path(__file__).parents[2]
LISTED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["irtool"]["compiled"]
SOURCES = [ROOT / name.replace("irtool/passes/", "passes/") for name in LISTED]


def test_every_listed_module_exists():
    assert [source for source in SOURCES if not source.exists()] == []


def test_none_caches_a_property_in_its_instance():
    """A compiled class has no `__dict__`, and mypyc would silently compute the value at every use."""
    decorators = ("@cached_property", "@computed")
    assert [source for source in SOURCES if any(name in source.read_text("utf-8") for name in decorators)] == []


def test_none_finds_a_file_by_its_own_path():
    """While a compiled module is imported, its `__file__` is not where it is."""
    assert [source for source in SOURCES if "__file__" in source.read_text("utf-8")] == []


def test_none_draws_on_an_endless_iterator():
    """mypyc turns a generator expression into a list, which would never end."""
    endless = re.compile(r"from itertools import .*\b(count|cycle)\b")
    assert [source for source in SOURCES if endless.search(source.read_text("utf-8"))] == []


def test_help_shows_signatures_and_docstrings():
    """mypyc drops them, and setup.py puts them back."""
    assert list(inspect.signature(Builder.create).parameters)[1:4] == ["name", "operands", "attributes"]
    assert "variadic" in Builder.create.__doc__
    assert "New ops go where" in Builder.__doc__
    assert "top_down" in inspect.signature(apply_patterns).parameters
    assert "Rewrite all" in apply_patterns.__doc__

"""Each layer imports only those before it, and the product never imports TensorFlow."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    "interning op_text",
    "ir",
    "plugins shapes",
    "opdefs",
    "syntax structure",
    "analysis",
    "verifier rewrite",
    "formats",
    "dialects",
    "dot reports",
    "passes one_op pass_registry lit",
    "pipeline",
    "api",
    "shape_report",
    "check",
    "cli",
    "__init__ __main__",
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts.split()}
SOURCES = sorted(path.relative_to(ROOT) for folder in ("irtool", "passes") for path in (ROOT / folder).rglob("*.py"))


def part_of(source):
    return "passes" if source.parts[0] == "passes" else source.parts[1].removesuffix(".py")


def imports_of(source):
    for node in ast.walk(ast.parse((ROOT / source).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_allowed(importer, name):
    package, part, *_ = [*name.split("."), "__init__"]
    if package != "irtool":
        return package not in ("tensorflow", "passes", "tools", "benchmarks")
    if part == "passes" or (importer, part) == ("shapes", "ir"):
        return False
    return part == importer or DEPTH[part] < DEPTH[importer] or (importer, part) == ("cli", "__init__")


@pytest.mark.parametrize("part", DEPTH)
def test_a_part_imports_only_earlier_layers(part):
    imports = [(str(source), name) for source in SOURCES if part_of(source) == part for name in imports_of(source)]
    assert [(source, name) for source, name in imports if not is_allowed(part, name)] == []


def test_every_part_has_a_layer():
    assert set(map(part_of, SOURCES)) == set(DEPTH)

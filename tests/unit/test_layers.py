"""Layers go one way, no module imports itself by any path, and only those who must know an op's name do."""

import ast
import re
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from irtool.opdefs.registry import definition_of

ROOT = Path(__file__).parents[2]
LAYERS = [
    "interning",
    "ir",
    "plugins shapes",
    "values",
    "opdefs",
    "syntax structure checkpoints",
    "analysis interpreter",
    "verifier rewrite",
    "formats",
    "dialects",
    "passes one_op lit",
    "pipeline",
    "api reduce",
    "reports",
    "running",
    "comparing",
    "check specializing",
    "cli",
    "__init__ __main__",
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts.split()}
NEVER_IMPORTED = {"tensorflow", "jax", "jaxlib", "passes", "tools", "benchmarks"}
MAY_NAME_OPS = (
    "irtool.dialects.",
    "irtool.formats.graphdef.",
    "irtool.passes.compat.op_sets",
    "irtool.passes.compat.quirks.",
)
# Every module has these two, and the IR cannot be built without them.
STRUCTURAL_OPS = {"irtool.ir.symbols": {"builtin.module", "func.func"}}


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "irtool" else ("irtool", *parts))


SOURCES = {module_name(path): path for folder in ("irtool", "passes") for path in (ROOT / folder).rglob("*.py")}


@cache
def nodes_of(module):
    return list(ast.walk(ast.parse(SOURCES[module].read_bytes())))


def imports_of(module):
    """Every import, those in functions and for type checkers too, as one of our modules or another's name."""
    for node in nodes_of(module):
        if isinstance(node, ast.Import):
            yield from (resolved(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = module.split(".")[: -node.level] if node.level else []
            yield from (resolved(".".join(filter(None, [*base, node.module, alias.name]))) for alias in node.names)


def resolved(name):
    parent = name.rpartition(".")[0]
    candidates = [name, f"{name}.__init__", parent, f"{parent}.__init__"]
    return next((each for each in candidates if each in SOURCES), name)


def part_of(module):
    return module.split(".")[1]


def is_allowed(importer, name):
    if name not in SOURCES:
        return name.partition(".")[0] not in NEVER_IMPORTED
    part = part_of(name)
    if part == importer or (importer, part) == ("cli", "__init__"):
        return True
    # `irtool` reaches the passes by name only, and sizes know nothing of the IR.
    return DEPTH[part] < DEPTH[importer] and part != "passes" and (importer, part) != ("shapes", "ir")


def test_every_part_has_a_layer():
    assert set(map(part_of, SOURCES)) == set(DEPTH)


def test_a_part_imports_only_earlier_layers():
    imports = {(module, name) for module in SOURCES for name in imports_of(module)}
    assert sorted(each for each in imports if not is_allowed(part_of(each[0]), each[1])) == []


def test_reports_know_no_dialect():
    reports = [module for module in SOURCES if part_of(module) == "reports"]
    assert [name for module in reports for name in imports_of(module) if name.startswith("irtool.dialects")] == []


def test_only_tensorflows_own_dialects_import_from_tf():
    others = [
        each for each in SOURCES if re.match(r"irtool\.(dialects\.(?!tf[._])|passes\.(refine|stablehlo)\.)", each)
    ]
    imports = [(module, name) for module in others for name in imports_of(module)]
    assert others
    assert [(module, name) for module, name in imports if name.startswith("irtool.dialects.tf.")] == []


def test_imports_make_no_circle():
    graph = {module: {name for name in imports_of(module) if name in SOURCES} for module in SOURCES}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))


def op_names_in(module):
    """Strings that are an op's name, or a list of them."""
    for node in nodes_of(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            words = node.value.split()
            if words and all(re.fullmatch(r"\w+\.[\w.]+", word) for word in words):
                yield from (word for word in words if definition_of(word).is_defined)


def test_only_dialects_quirks_and_the_importer_name_ops():
    named = {(module, op) for module in SOURCES if not module.startswith(MAY_NAME_OPS) for op in op_names_in(module)}
    assert sorted((module, op) for module, op in named if op not in STRUCTURAL_OPS.get(module, ())) == []


def test_op_names_are_found():
    assert "func.call" in op_names_in("irtool.dialects.func.__init__")

"""The inputs of a function, and the names that they go by."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from irtool import ir
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.definition import Trait
from irtool.opdefs.interfaces import Call
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import entry_tensors, has_trait, interface_of, passed_operands
from irtool.syntax.locations import location_name, node_name

STATED_PLATFORMS = "jax.platforms"
"""On the argument that chooses among the platforms of an export: their names, in order."""
STATED_SIZES = "jax.sizes"
"""An argument's attribute that has the text of each size as the model's author wrote it, such as `batch` or `2*n`."""

_POSITION = re.compile(r"(%?arg)?\d+")


class Input(NamedTuple):
    """An argument or a Placeholder. The first of its `names` is the one to show."""

    function: ir.Operation
    value: ir.Value
    names: list[str]
    position: int


def argument_names(function: ir.Operation) -> list[list[str]]:
    """Every name that each argument alone goes by. TensorFlow calls all captured variables `resource`."""
    count = len(ir.function_type(function).inputs)
    feeds = entry_tensors(function, "inputs")
    names = []
    for index in range(count):
        attributes = argument_attributes(function, index)
        path = plain_value(attributes.get("tf_saved_model.index_path") or ir.ArrayAttr(()))
        found = [
            *([path[-1]] if isinstance(path, tuple) and path else []),
            *(plain_value(attributes[key]) for key in ("tf._user_specified_name", "tf.name") if key in attributes),
            *([feeds[index], feeds[index].removesuffix(":0")] if len(feeds) == count else []),
        ]
        names.append([*(name for name in found if name and isinstance(name, str)), f"arg{index}", f"%arg{index}"])
    counts = Counter(name for each in names for name in {*each})
    return [[name for name in each if counts[name] == 1] or [f"arg{index}"] for index, each in enumerate(names)]


def argument_attributes(function: ir.Operation, index: int) -> ir.DictAttr:
    listed = function.attributes.get("arg_attrs")
    attributes = listed.items[index] if isinstance(listed, ir.ArrayAttr) and index < len(listed.items) else None
    return attributes if isinstance(attributes, ir.DictAttr) else ir.NO_ATTRIBUTES


def _located_names(module: ir.Module, function: ir.Operation) -> list[str | None]:
    """JAX names an argument by its location alone."""
    located = [location_name(module, location) for _, location in function.body.argument_locations]
    return located if len(located) == len(function.body.arguments) else [None] * len(function.body.arguments)


def _names_by_location(module: ir.Module, calls: CallGraph, function: ir.Operation) -> list[str | None]:
    """A polymorphic export checks its sizes, and returns what a call gives. Only that callee has the names."""
    names, last = _located_names(module, function), function.body.last
    call = last.previous if last else None
    callee = calls.bodies(call)[0] if call and isinstance(interface_of(call), Call) else None
    if call and isinstance(callee, ir.Operation) and ir.has_body(callee) and not any(names):
        given = dict(zip(passed_operands(call), _located_names(module, callee), strict=False))
        return list(map(given.get, function.body.arguments))
    return names


def inputs_of_function(module: ir.Module, calls: CallGraph, function: ir.Operation) -> Iterator[Input]:
    """The arguments, and after them the Placeholders."""
    arguments = function.body.arguments
    located = _names_by_location(module, calls, function)
    counts = Counter(located)
    for argument, names, name in zip(arguments, argument_names(function), located, strict=True):
        is_better = name and counts[name] == 1 and names[0] == f"arg{argument.index}" and not _POSITION.fullmatch(name)
        yield Input(function, argument, [name, *names] if name and is_better else names, argument.index)
    placeholders = [op for op in function.walk() if op.results and has_trait(op, Trait.INPUT)]
    if "tf_saved_model.exported_names" in function.attributes:
        # The callers of a signature can give only its arguments, so a default always holds.
        placeholders = [op for op in placeholders if not op.operands]
    for position, op in enumerate(placeholders, len(arguments)):
        name = node_name(module, op)
        yield Input(function, op.results[0], [name, f"{name}:0"] if name else [str(position)], position)


class UnusableInput(ir.Error):
    """An `--input`, `spec`, that is malformed or names nothing in this module."""

    def __init__(self, message: str, spec: str) -> None:
        super().__init__(message)
        self.spec = spec

"""The inputs of a module, and the sizes that users give them: `NAME=batch,224,224,3`."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irtool import ir
from irtool.dialects.tf.rules.variables import content
from irtool.opdefs.conversion import plain_value, tensor_of
from irtool.reports.records import UnusableInput
from irtool.shapes import UNKNOWN, Dim, Dims, Handle, ShapeError, Tensor, format_shape
from irtool.shapes.dims import collecting_equalities
from irtool.shapes.equalities import Equalities
from irtool.shapes.lattice import meet
from irtool.shapes.polynomial import MAX_SIZE, new_symbol
from irtool.shapes.shape import MAX_RANK
from irtool.syntax.locations import node_name

from .frame import Origin, with_symbols

PLACEHOLDERS = frozenset({"tf.Placeholder", "tf.PlaceholderV2", "tf.PlaceholderWithDefault"})

_LISTED_INPUTS = 20


class Input(NamedTuple):
    """An argument or a Placeholder. The first of its `names` is the one to show."""

    function: ir.Operation
    value: ir.Value
    names: list[str]
    position: int


def argument_names(function: ir.Operation) -> list[list[str]]:
    """Every name that each argument alone goes by. TensorFlow calls all captured variables `resource`."""
    count = len(ir.function_type(function).inputs)
    entry = function.attributes.get("tf.entry_function")
    listed = entry.get("inputs") if isinstance(entry, ir.DictAttr) else None
    feeds = listed.value.split(",") if isinstance(listed, ir.StringAttr) else []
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


def inputs_of_function(module: ir.Module, function: ir.Operation) -> Iterator[Input]:
    """The arguments, and after them the Placeholders."""
    arguments = function.body.arguments
    for argument, names in zip(arguments, argument_names(function), strict=True):
        yield Input(function, argument, names, argument.index)
    placeholders = (op for op in function.walk() if op.name in PLACEHOLDERS and op.results)
    for position, op in enumerate(placeholders, len(arguments)):
        name = node_name(module, op)
        yield Input(function, op.results[0], [name, f"{name}:0"] if name else [str(position)], position)


def given_inputs(module: ir.Module, entries: Sequence[ir.Operation], specs: Sequence[str]) -> dict[ir.Value, Tensor]:
    """What `specs` say of the inputs, together with their types. Raises `Error` when they do not fit the file."""
    inputs = [each for function in entries for each in inputs_of_function(module, function)] if specs else []
    symbols: dict[str, Dim] = {}
    given: dict[ir.Value, Tensor] = {}
    equalities = Equalities()
    for spec in specs:
        name, separator, sizes = spec.rpartition("=")
        if not name or not separator:
            raise UnusableInput(f"input '{spec}' must have the form NAME=SIZE,SIZE,...", spec)
        for match in _matching(inputs, name.strip(), spec):
            stated = given.get(match.value) or tensor_of(match.value.type)
            shape = _parse_sizes(sizes, symbols, match.value, spec)
            try:
                with collecting_equalities() as required:
                    given[match.value] = _with_sizes(stated, shape)
                equalities.learn(required)
            except ShapeError:
                owner = match.value.owner
                position = (owner if isinstance(owner, ir.Operation) else match.function).position
                message = (
                    f"input '{spec}' contradicts the shape {format_shape(content(equalities.resolve(stated)).shape)}"
                )
                raise ir.Error([ir.diagnose(module.source, position, "error", message)]) from None
    return {value: with_symbols(equalities.resolve(fact), value) for value, fact in given.items()}


def _with_sizes(stated: Tensor, shape: Dims) -> Tensor:
    """The sizes given for a variable are those of what it holds."""
    sized = meet(content(stated)._replace(shape=shape), content(stated))
    return stated._replace(handle=Handle((sized,))) if stated.dtype == "resource" else sized


def _matching(inputs: list[Input], name: str, spec: str) -> list[Input]:
    """`@function:NAME` picks one function. A bare position means the only entry function with inputs, or `main`."""
    candidates = inputs
    if name.startswith("@"):
        function, _, name = name[1:].partition(":")
        candidates = [each for each in inputs if ir.symbol_name(each.function) == function]
    matches = [each for each in candidates if name in each.names or name == str(each.position)]
    if len(matches) > 1 and re.fullmatch(r"(%?arg)?\d+", name):
        public = [each for each in matches if ir.is_public(each.function)]
        matches = [each for each in matches if ir.symbol_name(each.function) == "main"] or public or matches
        if len(matches) > 1:
            raise ir.Error(
                f"several functions have an input '{name}'; write @{ir.symbol_name(matches[0].function)}:{name}"
            )
    if not matches:
        known = list(dict.fromkeys(each.names[0] for each in inputs))
        listed = ", ".join(known[:_LISTED_INPUTS]) + (", ..." if len(known) > _LISTED_INPUTS else "")
        hint = f"the inputs are: {listed}" if known else "there are none"
        raise UnusableInput(f"no input is named '{name}'; {hint}", spec)
    return matches


def _parse_sizes(text: str, symbols: dict[str, Dim], value: ir.Value, spec: str) -> Dims:
    words = [word.strip() for word in text.split(",")] if text.strip() else []
    if len(words) > MAX_RANK:
        raise UnusableInput(f"an input can have at most {MAX_RANK} sizes", spec)
    sizes: list[Dim] = []
    for axis, word in enumerate(words):
        if word in ("?", "-1", "None"):
            sizes.append(UNKNOWN)
        elif re.fullmatch(r"[0-9]{1,19}", word) and int(word) <= MAX_SIZE:
            sizes.append(int(word))
        elif word.isascii() and word.isidentifier() and not is_reserved(word):
            sizes.append(symbols.setdefault(word, new_symbol(word, Origin(value, axis))))
        else:
            raise UnusableInput(f"'{word}' is not a size: write a number, a name, or ?", spec)
    return tuple(sizes)


def is_reserved(name: str) -> bool:
    """Whether a symbol of this name would spoil the Python expressions that sizes are shown as."""
    return keyword.iskeyword(name) or name in ("min", "max", "broadcast")

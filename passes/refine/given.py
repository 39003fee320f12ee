"""The sizes that users give the inputs of a module: `NAME=batch,224,224,3`."""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.analysis import Analysis, Input, Origin
from irtool.analysis.inputs import UnusableInput
from irtool.analysis.names import is_reserved
from irtool.ir.arguments import MAX_SIZE
from irtool.opdefs.conversion import tensor_of
from irtool.shapes import UNKNOWN, Dim, Dims, Handle, Requirements, ShapeError, Tensor, content, format_shape
from irtool.shapes.equalities import Equalities
from irtool.shapes.lattice import meet
from irtool.shapes.magnitude import note_shape
from irtool.shapes.polynomial import new_symbol
from irtool.shapes.shape import MAX_RANK

from .declared import with_symbols

_LISTED_INPUTS = 20


def given_inputs(analysis: Analysis, specs: Sequence[str]) -> dict[ir.Value, Tensor]:
    """Each argument, and each Placeholder that `specs` name. Raises `Error` when they do not fit the file."""
    module = analysis.module
    setup = {stage.function for stage in module.stored.setup} if module.stored else set()  # Only a loader feeds these.
    inputs = [each for each in analysis.inputs.values() if ir.symbol_name(each.function) not in setup]
    symbols: dict[str, Dim] = {}
    given = {value: tensor_of(value.type) for value in analysis.inputs if isinstance(value.owner, ir.Block)}
    equalities = Equalities()
    for spec in specs:
        name, separator, sizes = spec.rpartition("=")
        if not name or not separator:
            raise UnusableInput(f"input '{spec}' must have the form NAME=SIZE,SIZE,...", spec)
        for match in _matching(inputs, name.strip(), spec):
            stated = given.get(match.value) or tensor_of(match.value.type)
            shape = _parse_sizes(sizes, symbols, match.value, spec)
            try:
                with Requirements() as required:
                    given[match.value] = _with_sizes(stated, shape)
                equalities.learn(required.equalities)
            except ShapeError:
                owner = match.value.owner
                position = (owner if isinstance(owner, ir.Operation) else match.function).position
                message = (
                    f"input '{spec}' contradicts the shape {format_shape(content(equalities.resolve(stated)).shape)}"
                )
                raise ir.Error([ir.diagnose(module.source, position, "error", message)]) from None
    analysis.names.reserve(symbols)
    given = {value: with_symbols(equalities.resolve(fact), value) for value, fact in given.items()}
    for fact in given.values() if symbols else ():
        note_shape(content(fact).shape or ())
    return given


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

"""The option `input-arg-shapes`: the shapes of `main`'s arguments, as in `1,?,3:8`."""

import re

from irtool import ir
from irtool.ir.arguments import MAX_SIZE
from irtool.opdefs.definition import Trait
from irtool.shapes.shape import MAX_RANK
from irtool.structure.queries import has_trait

from .combining import conflict, with_shape


def argument_types(module: ir.Module, option: str) -> dict[ir.Value, ir.Type]:
    """The types that the option asks for. Raises `Error` if it does not fit the module."""
    if not option:
        return {}

    def error(op: ir.Operation, message: str) -> ir.Error:
        return ir.Error([ir.diagnose(module.source, op.position, "error", message)])

    shapes = [_parse_shape(text) for text in option.split(":")]
    main = module.lookup("main")
    if main is None or not has_trait(main, Trait.FUNCTION) or not ir.has_body(main):
        raise error(module.operation, "Input shapes provided but no `main` function found.")
    arguments = main.body.arguments
    if len(shapes) != len(arguments):
        raise error(main, f"input-arg-shapes gives {len(shapes)} shapes for {len(arguments)} arguments")
    types = {}
    for argument, shape in zip(arguments, shapes, strict=True):
        type = with_shape(argument.type, shape)
        if conflict(type, argument.type):
            raise error(main, f"input-arg-shapes gives {type} for argument {argument.index}, which is {argument.type}")
        types[argument] = type
    return types


def _parse_shape(text: str) -> ir.StaticShape:
    if text.strip() == "*":
        raise ir.Error("Missing input argument shapes: each needs a rank, so '*' is not allowed")
    words = [word.strip() for word in text.split(",")] if text.strip() else []
    if len(words) > MAX_RANK:
        raise ir.Error(f"input-arg-shapes allows at most {MAX_RANK} sizes in a shape")
    return tuple(map(_parse_size, words))


def _parse_size(word: str) -> int | None:
    if word in ("?", "-1"):
        return None
    if not re.fullmatch(r"[0-9]{1,19}", word) or int(word) > MAX_SIZE:
        raise ir.Error(f"'{word}' in input-arg-shapes is not a size: write a number or ?")
    return int(word)

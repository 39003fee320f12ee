"""The reductions that simplify what is left, and the measure that every reduction must lower."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import prod

from irtool import ir
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import tensor_of
from irtool.opdefs.declaration import declaration_of
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of
from irtool.reduce.draft import Draft
from irtool.reduce.editor import update_signature
from irtool.reduce.structure import functions_in
from irtool.rewrite.constants import dense, integers_of, is_splat, layout_of
from irtool.rewrite.inference import result_types
from irtool.shapes.lattice import compatible
from irtool.structure.queries import has_trait
from irtool.verifier.checks import GRAPH_VERSIONS

_SMALL_SIZES = (1, 2, 3, 4, 8)
_MOST_SIZES_IN_A_CONSTANT = 16


def cost(module: ir.Module) -> tuple[int, ...]:
    """The measure to lower.

    Ops count most, then values and their uses, attributes and locations, bytes of constants, and sizes.
    """
    ops, values = list(module.walk()), _values(module)
    return (
        len(ops),
        len(values) + sum(len(op.operands) for op in ops),
        sum(len(op.attributes) + (op.location is not None) for op in ops),
        sum(len(value.data) for op in ops if isinstance(value := op.attributes.get("value"), ir.DenseAttr)),
        sum(sum(_sizes_of(value.type)) for value in values),
    )


def outline(module: ir.Module) -> Hashable:
    """A key that is equal for equal modules, so that no candidate is tried twice."""
    numbers = {value: number for number, value in enumerate(_values(module))}
    ops = [
        (op.name, op.attributes, op.location, op.next is None, *map(numbers.get, op.operands)) for op in module.walk()
    ]
    return *ops, *ir.types_of(numbers)


def _values(module: ir.Module) -> list[ir.Value]:
    values = []
    for op in module.walk():
        values += op.results
        for region in op.regions:
            values += [argument for block in region.blocks for argument in block.arguments]
    return values


def whole_module(module: ir.Module) -> list[ir.Module]:
    return [module]


def drop_annotations(draft: Draft, _: Sequence[object]) -> None:
    """Locations, and the attributes that describe a model's interface, which would stop its signatures changing."""
    for op in draft.module.walk():
        op.location = None
        for block in (block for region in op.regions for block in region.blocks):
            block.argument_locations = ()
        if has_trait(op, Trait.FUNCTION) or has_trait(op, Trait.SYMBOL_TABLE):
            names = [name for name in op.attributes if "." in name or name in ("arg_attrs", "res_attrs")]
            op.attributes = op.attributes.updated({name: None for name in names if name != GRAPH_VERSIONS})


def weights(module: ir.Module) -> list[ir.Operation]:
    return [
        op for op in module.walk() if isinstance(it := op.attributes.get("value"), ir.DenseAttr) and not is_splat(it)
    ]


def make_uniform(draft: Draft, chosen: Sequence[ir.Operation]) -> None:
    """Make each constant repeat its first element, unless it may be a list of sizes or axes."""
    for op in chosen:
        value = op.attributes["value"]
        if isinstance(value, ir.DenseAttr) and not (
            op.results and integers_of(op.results[0], _MOST_SIZES_IN_A_CONSTANT)
        ):
            shape, element = layout_of(value)
            scalar = scalar_of(element)
            op.set_attribute("value", dense(value.data[: scalar.size * scalar.parts if scalar else 1], shape, element))


def make_all_uniform(draft: Draft, _: Sequence[object]) -> None:
    make_uniform(draft, weights(draft.module))


def optional_attributes(module: ir.Module) -> list[tuple[ir.Operation, str]]:
    """The name "" stands for an op's location."""
    found = []
    for op in module.walk():
        signature, declaration = definition_of(op.name).signature, declaration_of(op.name)
        required = {"function_type", *(declaration.required if declaration else ())}
        required |= signature.attributes.keys() - signature.defaults.keys() if signature else set()
        required |= {"sym_name"} if has_trait(op, Trait.SYMBOL) else set()
        found += [(op, name) for name in op.attributes if name not in required]
        found += [(op, "")] if op.location is not None else []
    return found


def drop_attributes(draft: Draft, chosen: Sequence[tuple[ir.Operation, str]]) -> None:
    for op, name in chosen:
        if name:
            op.set_attribute(name, None)
        else:
            op.location = None


def smaller_sizes(module: ir.Module) -> list[tuple[int, int]]:
    """Pairs of a size and a smaller one to try. The search starts from the end, so the smallest come last."""
    sizes = sorted({size for value in _values(module) for size in _sizes_of(value.type)})
    halves = [(size, size // 2) for size in sizes if size // 2 > _SMALL_SIZES[-1]]
    return halves + [(size, small) for small in reversed(_SMALL_SIZES) for size in sizes if small < size]


def shrink_sizes(draft: Draft, chosen: Sequence[tuple[int, int]]) -> None:
    """Replace the sizes wherever they stand, and then let each op's rule correct its results."""
    smaller = dict(chosen)
    draft.inferred.clear()
    for op in draft.module.walk():
        if has_trait(op, Trait.CONSTANT) and isinstance(value := op.attributes.get("value"), ir.DenseAttr):
            op.set_attribute(
                "value", _shrunk_constant(value, integers_of(op.results[0], _MOST_SIZES_IN_A_CONSTANT), smaller)
            )
    for each in _values(draft.module):
        each.type = _shrunk(each.type, smaller)
    for op in draft.module.walk():
        if op.operands and op.results and not op.regions:
            with suppress(ValueError):  # It has no rule, or contradicts it; the caller checks for that.
                for result, type in zip(op.results, result_types(op.name, op.operands, op.attributes), strict=False):
                    if not compatible(tensor_of(result.type).shape, tensor_of(type).shape):
                        result.type = type
    for function in functions_in(draft.module):
        update_signature(function)


def _shrunk_constant(value: ir.DenseAttr, integers: list[int] | None, smaller: dict[int, int]) -> ir.DenseAttr:
    old, element = layout_of(value)
    shape = [smaller.get(size, size) for size in old]
    if integers and tuple(shape) == old:  # It may be a shape, as Reshape takes.
        return dense([smaller.get(each, each) if len(old) == 1 else each for each in integers], shape, element)
    data = value.data if is_splat(value) or not prod(old) else value.data[: len(value.data) // prod(old) * prod(shape)]
    return dense(data, shape, element)


def _sizes_of(type: ir.Type) -> list[int]:
    if not isinstance(type, ir.TensorType):
        return []
    held = type.element.subtypes if isinstance(type.element, ir.HandleType) else ()
    return [size for size in type.shape or () if size] + [size for each in held for size in _sizes_of(each)]


def _shrunk(type: ir.Type, smaller: dict[int, int]) -> ir.Type:
    if not isinstance(type, ir.TensorType):
        return type
    if isinstance(handle := type.element, ir.HandleType):
        held = [shrunk for each in handle.subtypes if isinstance(shrunk := _shrunk(each, smaller), ir.TensorType)]
        type = type.with_element(ir.HandleType(handle.kind, tuple(held)))
    return type.with_shape(tuple(size and smaller.get(size, size) for size in type.shape)) if type.shape else type

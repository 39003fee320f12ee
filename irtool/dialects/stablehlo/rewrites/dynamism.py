"""Replacing each dynamic op by its static twin, once its shapes are numbers."""

from collections.abc import Callable, Sequence

from irtool import ir
from irtool.dialects.stablehlo.elements import is_float
from irtool.dialects.stablehlo.ops.compatibility import dtype
from irtool.dialects.stablehlo.rewrites.matching import (
    attribute,
    hlo_pattern,
    is_static,
    made_by,
    replacement,
    sizes_of,
)
from irtool.rewrite import Builder, Rewriter, integers_of
from irtool.rewrite.constants import dense
from irtool.rewrite.evaluation import node_of, static_results
from irtool.rewrite.inference import known_tensor
from irtool.verifier.types import element, shape

Replaced = ir.Operation | Sequence[ir.Value] | None


def _constants(op: ir.Operation, operands: Sequence[ir.Value]) -> list[list[int]] | None:
    """The elements of these operands, if they are constants and all of the op's shapes are static."""
    found = [each for operand in operands if (each := integers_of(operand)) is not None]
    return found if len(found) == len(operands) and is_static(*op.operands, *op.results) else None


def _pairs(edges: Sequence[int]) -> ir.Attribute:
    return dense(edges, (len(edges) // 2, 2), ir.I64)


@hlo_pattern("dynamic_broadcast_in_dim dynamic_iota dynamic_reshape")
def drop_shape_operand(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    if not is_static(*op.operands, *op.results):
        return None
    kept = {name: op.attributes.get(name) for name in ("broadcast_dimensions", "iota_dimension")}
    return replacement(op, rewriter, op.name.removeprefix("stablehlo.dynamic_"), op.operands[:-1], (), **kept)


@hlo_pattern("dynamic_pad")
def static_pad(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    if (amounts := _constants(op, op.operands[2:])) is None:
        return None
    low, high, interior = amounts
    return replacement(
        op, rewriter, "pad", op.operands[:2], edge_padding_low=low, edge_padding_high=high, interior_padding=interior
    )


@hlo_pattern("dynamic_conv")
def static_convolution(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    if (edges := _constants(op, op.operands[2:])) is None:
        return None
    return replacement(
        op, rewriter, "convolution", op.operands[:2], (), **{**dict(op.attributes.items()), "padding": _pairs(edges[0])}
    )


@hlo_pattern("dynamic_gather")
def static_gather(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    if (sizes := _constants(op, op.operands[2:])) is None:
        return None
    return replacement(op, rewriter, "gather", op.operands[:2], (), slice_sizes=sizes[0], **dict(op.attributes.items()))


@hlo_pattern("real_dynamic_slice")
def static_slice(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    """If only the lengths are known, or the slice lies partly outside, it is a `dynamic_slice`."""
    operand, start_indices, _, strides = op.operands
    if bounds := _constants(op, op.operands[1:]):
        starts, limits, steps = bounds
        if all(
            start >= 0 and limit <= size for start, limit, size in zip(starts, limits, sizes_of(operand), strict=True)
        ):
            return replacement(
                op, rewriter, "slice", [operand], start_indices=starts, limit_indices=limits, strides=steps
            )
    known = _constants(op, [strides])
    if known is None or any(step != 1 for step in known[0]) or dtype(start_indices) == "index":
        return None
    indices = [_element(start_indices, axis, rewriter) for axis in range(len(known[0]))]
    return replacement(op, rewriter, "dynamic_slice", [operand, *indices], slice_sizes=sizes_of(op.results[0]))


def _element(vector: ir.Value, place: int, rewriter: Rewriter) -> ir.Value:
    joined = made_by(vector, "concatenate")
    if joined and all(shape(part) == (1,) for part in joined.operands):
        single = joined.operands[place]
    else:
        single = _part(vector, 0, range(place, place + 1), rewriter)
    return rewriter.create("stablehlo.reshape", [single], types=[ir.TensorType((), element(vector.type))]).results[0]


def _part(value: ir.Value, axis: int, run: range, rewriter: Rewriter) -> ir.Value:
    runs = [run if each == axis else range(size) for each, size in enumerate(sizes_of(value))]
    bounds = {
        "start_indices": [each.start for each in runs],
        "limit_indices": [each.stop for each in runs],
        "strides": [1] * len(runs),
    }
    return rewriter.create("stablehlo.slice", [value], bounds).results[0]


@hlo_pattern("custom_call")
def static_call(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    target = attribute(op, "call_target_name")
    if not is_static(*op.operands, *op.results):
        return None
    if "indices_of_shape_operands" in op.attributes:
        _drop_shape_operands(op, rewriter)
        return None
    is_valid = target in _STATIC_TWINS and static_results(node_of(op, [*map(known_tensor, op.operands)]))
    return _STATIC_TWINS[target](op, rewriter) if is_valid else None


def _drop_shape_operands(op: ir.Operation, rewriter: Rewriter) -> None:
    """Drop the operands that give result shapes, but only if they come last: aliases name operands by position."""
    places = attribute(op, "indices_of_shape_operands").value or ()
    kept = len(op.operands) - len(places)
    if sorted(places) == [*range(kept, len(op.operands))]:
        rewriter.set_operands(op, op.operands[:kept])
        rewriter.set_attribute(op, "indices_of_shape_operands", None)
        if isinstance(layouts := op.attributes.get("operand_layouts"), ir.ArrayAttr):
            rewriter.set_attribute(op, "operand_layouts", ir.ArrayAttr(layouts.items[:kept]))


def _reduce_window(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    window, reducer = _constants(op, op.operands[-5:]), _called_function(op)
    if window is None or reducer is None:
        return None
    body = reducer.clone().regions[0]
    last = body.blocks[0].last
    assert last
    ir.Operation("stablehlo.return", last.operands).insert_before(last)
    last.erase()
    reducer.set_attribute("sym_visibility", "private")  # JAX leaves it public, which would keep it for ever.
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    attributes = dict(zip(names, window, strict=False))
    return replacement(
        op, rewriter, "reduce_window", op.operands[:-5], [body], padding=_pairs(window[-1]), **attributes
    )


def _called_function(op: ir.Operation) -> ir.Operation | None:
    table = op
    while table.parent and table.name != ir.MODULE:
        table = table.parent
    names = attribute(op, "called_computations", ())
    function = ir.symbol_table(table).get(names[0]) if names else None
    return function if function and ir.has_body(function) and len(function.regions[0].blocks) == 1 else None


def _top_k(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    """A sort, since StableHLO has no op for it. XLA recognizes this one."""
    if len(op.results) != 2:
        return None
    operand, sizes = op.operands[0], sizes_of(op.results[0])
    places_type = ir.TensorType(sizes_of(operand), element(op.results[1].type))
    places = rewriter.create("stablehlo.iota", [], {"iota_dimension": len(sizes) - 1}, types=[places_type])
    comparator = ir.Block(
        [ir.TensorType((), element(type)) for type in (operand.type, places_type) for _side in ("lhs", "rhs")]
    )
    order = {"comparison_direction": "GT", "compare_type": "TOTALORDER" if is_float(dtype(operand)) else None}
    inside = Builder().at_end(comparator)
    inside.create("stablehlo.return", [inside.create("stablehlo.compare", comparator.arguments[:2], order)])
    sort = rewriter.create(
        "stablehlo.sort", [operand, places], {"dimension": len(sizes) - 1, "is_stable": True}, regions=[comparator]
    )
    return [_part(result, len(sizes) - 1, range(sizes[-1]), rewriter) for result in sort.results]


def _approximate_top_k(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    k, options = _constants(op, op.operands[-1:]), op.attributes.get("mhlo.backend_config")
    if k is None or not isinstance(options, ir.DictAttr):
        return None
    changes = {"call_target_name": "ApproxTopK", "mhlo.backend_config": options.updated({"top_k": k[0][0]})}
    return replacement(op, rewriter, "custom_call", op.operands[:-1], (), **{**dict(op.attributes.items()), **changes})


def _random_bits(op: ir.Operation, rewriter: Rewriter) -> Replaced:
    return replacement(
        op, rewriter, "rng_bit_generator", op.operands[:1], rng_algorithm=op.attributes.get("rng_algorithm")
    )


_STATIC_TWINS: dict[str, Callable[[ir.Operation, Rewriter], Replaced]] = {
    "stablehlo.dynamic_approx_top_k": _approximate_top_k,
    "stablehlo.dynamic_reduce_window": _reduce_window,
    "stablehlo.dynamic_rng_bit_generator": _random_bits,
    "stablehlo.dynamic_top_k": _top_k,
}

PATTERNS = (drop_shape_operand, static_pad, static_convolution, static_gather, static_slice, static_call)

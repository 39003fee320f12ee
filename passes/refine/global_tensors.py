"""What a SavedModel's global tensors tell about the arguments that are bound to them."""

from irtool import ir
from irtool.analysis.inputs import argument_attributes
from irtool.opdefs.conversion import tensor_of_constant
from irtool.shapes import Tensor
from irtool.structure.call_graph import CallGraph

from .variables import Variables, holding


def bound_symbol(call_graph: CallGraph, formal: ir.Value) -> ir.Operation | None:
    """The global tensor, or the asset, that an argument stands for."""
    function = formal.owner.parent
    if function is None or not isinstance(formal.owner, ir.Block):
        return None
    return call_graph.symbol(function, argument_attributes(function, formal.index).get("tf_saved_model.bound_input"))


def bound_argument(call_graph: CallGraph, variables: Variables, formal: ir.Value, fact: Tensor) -> Tensor:
    """`fact`, with the initial value of its global tensor as far as that is sure to last."""
    if not fact.subtypes:
        return fact
    bound = bound_symbol(call_graph, formal)
    initial = bound.attributes.get("value") if bound else None
    if bound is None or not isinstance(initial, ir.ElementsAttr):
        return fact
    content = tensor_of_constant(initial)
    if "is_mutable" in bound.attributes:
        exported = bound.attributes.get("tf_saved_model.exported_names")
        is_exported = isinstance(exported, ir.ArrayAttr) and bool(exported.items)
        if content.shape == fact.subtypes[0].shape or is_exported or not variables.all_keep_their_shapes:
            return fact
        content = content._replace(value=None, element_range=None)
    return holding(fact, content) if content.dtype == fact.subtypes[0].dtype else fact

"""Nodes whose op neither TensorFlow nor the file defines. Their outputs are told from how they are used."""

from collections.abc import Iterable
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.definitions import MAX_PORT_LENGTH
from irtool.formats.graphdef.forms import Form, recorded_shapes, spans, with_recorded_shapes
from irtool.formats.graphdef.library import Library
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.references import parse_reference
from irtool.opdefs.conversion import element_type
from irtool.structure.marks import OUTPUT_NAMES


class Use(NamedTuple):
    """A reference to a tensor, and the dtype that its user expects, if that is known."""

    reference: str
    dtype: str | None


def guessed_form(library: Library, function: str, node: Message, uses: Iterable[Use]) -> Form:
    attributes = library.node_attributes(node)
    lengths: dict[str, int] = {}
    expected: dict[tuple[str, int], ir.Type] = {}
    for use in uses:
        _, output, index = parse_reference(use.reference)
        lengths[output] = max(lengths.get(output, 0), (index or 0) + 1)
        if use.dtype:
            expected[output, index or 0] = element_type(use.dtype)
    if not function:
        lengths[""] = max(lengths.get("", 0), len(recorded_shapes(node.attr)))
    if sum(lengths.values()) > MAX_PORT_LENGTH:
        raise GraphError(f"an unknown op can have at most {MAX_PORT_LENGTH:,} outputs")
    library.count_tensors(sum(lengths.values()))
    stated = attributes.get("dtype") or attributes.get("T")
    usual = stated.value if isinstance(stated, ir.TypeAttr) else ir.F32
    outputs = [
        ir.TensorType(None, expected.get((output, index), usual))
        for output, length in lengths.items()
        for index in range(length)
    ]
    library.warn_of_unknown_op(function, node)
    ports = dict(zip(lengths, spans(lengths.values()), strict=True))
    if library.keeps_names and function:
        names = [f"{output}:{index}" for output, length in lengths.items() for index in range(length)]
        attributes[OUTPUT_NAMES] = ir.attribute_of(names)
    converted = ir.DictAttr.of(attributes)
    form = Form(f"tf.{node.op}", converted, None, outputs, ports, library.functions_in(converted))
    # With several named outputs, their order is not known.
    return form if len(lengths) > 1 else with_recorded_shapes(form, node)

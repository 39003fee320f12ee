"""What an op or a function takes and gives, from TensorFlow's registry or from an `OpDef` in the file."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from irtool import ir
from irtool.formats.graphdef.attributes import Attributes, default_attribute
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.types import as_ref, element_of
from irtool.opdefs.conversion import dtype_of, element_type
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Port

# One small attribute can ask for any number of inputs or outputs.
MAX_PORT_LENGTH = 100_000

OP_NAME = r"(?:[A-Z]|_(?!_inference_))[\w>]*"


class Definition(NamedTuple):
    """An attribute whose default is None may be left out, and then stays out."""

    operands: Sequence[Port]
    results: Sequence[Port]
    kinds: Mapping[str, str]
    defaults: Mapping[str, ir.Attribute | None]

    def types(self, port: Port, attributes: Mapping[str, ir.Attribute]) -> list[ir.TensorType]:
        """The unranked type of each tensor in a port."""
        given = attributes.get(port.type) if port.type in self.kinds else ir.TypeAttr(element_type(port.type))
        listed = given.items if isinstance(given, ir.ArrayAttr) else (given,)
        elements = [item.value for item in listed if isinstance(item, ir.TypeAttr)]
        if len(elements) < len(listed):
            raise GraphError(f"attribute '{port.type}' must give the dtype of '{port.name}'")
        types = [ir.TensorType(None, as_ref(element) if port.is_ref else element) for element in elements]
        if port.length and port.length != port.type:
            length = attributes.get(port.length)
            if not isinstance(length, ir.IntegerAttr) or not 0 <= length.value * len(elements) <= MAX_PORT_LENGTH:
                raise GraphError(f"attribute '{port.length}' must be a number from 0 to {MAX_PORT_LENGTH:,}")
            types *= length.value
        return types


@lru_cache(maxsize=4096)
def registered_definition(op: str) -> Definition | None:
    signature = definition_of(f"tf.{op}").signature
    if signature is None:
        return None
    defaults = {
        name: default_attribute(signature.attributes[name], value) for name, value in signature.defaults.items()
    }
    return Definition(signature.operands, signature.results, signature.attributes, defaults)


def stated_definition(op_def: Message, attributes: Attributes) -> Definition:
    kinds = {each.name: each.type for each in op_def.attr}
    defaults = {
        each.name: attributes.convert(each.default_value) for each in op_def.attr if each.HasField("default_value")
    }

    def port(argument: Message) -> Port:
        type = argument.type_attr or argument.type_list_attr
        if type and type not in kinds:
            raise GraphError(f"'{op_def.name}' does not declare the attribute '{type}' of its '{argument.name}'")
        length = argument.number_attr or argument.type_list_attr
        return Port(argument.name, type or dtype_of(element_of(argument.type)), length, argument.is_ref)

    return Definition([*map(port, op_def.input_arg)], [*map(port, op_def.output_arg)], kinds, defaults)

"""The functions that a graph's nodes name, as its library."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import count
from typing import Any, NamedTuple

from irtool import ir
from irtool.formats.graphdef.definitions import registered_definition
from irtool.formats.graphdef.export.attributes import Inexpressible, dtype_number, shape_fields, tensor_type
from irtool.formats.graphdef.export.bodies import Body, Context
from irtool.formats.graphdef.export.effects import Access, Accesses
from irtool.formats.graphdef.export.forms import Forms
from irtool.formats.graphdef.export.nodes import ARGUMENT, Node, NodeOutput, encode, give_names
from irtool.formats.graphdef.export.originals import Originals
from irtool.formats.graphdef.messages import message_class
from irtool.formats.graphdef.wire import Bytes, field
from irtool.opdefs.registry import dialect_of
from irtool.verifier.dialect_attributes import port_attributes

_STATEFUL, _GRADIENT = "tf.signature.is_stateful", "tf.gradient"
_NOT_ATTRIBUTES = (_STATEFUL, _GRADIENT, "tf.entry_function", "tf._input_shapes", "tf._output_shapes")
_FUNCTION_FIELD, _NODE_FIELD = 1, 3


class Function(NamedTuple):
    op: ir.Operation
    arguments: Sequence[NodeOutput]
    body: Body
    attributes: dict[str, Any]


class Library:
    """A function is written when a node first names it. `context.module` is the module without region control flow."""

    def __init__(self, module: ir.Module) -> None:
        module = _without_regions(module)
        self._symbols = ir.symbol_table(module.operation)
        self._names: dict[ir.Operation, str] = {}
        self._taken = set(self._symbols)
        self._named: list[ir.Operation] = []
        self._gradients: dict[str, str] = {}
        originals, accesses = Originals(module.stored), Accesses(module.operation)
        forms = Forms(originals, self.name_of, accesses)
        self.context = Context(module, originals, accesses, forms)

    def name_of(self, symbol: ir.SymbolRefAttr) -> str:
        """A symbol that no function has is the name of an op, or a label."""
        function = self._symbols.get(symbol.name)
        if function is None or function.name != ir.FUNCTION:
            return symbol.name
        if function not in self._names:
            was_read = symbol.name in self.context.originals.functions
            name = symbol.name if was_read else re.sub(r"[^\w.<>-]", "_", symbol.name, flags=re.ASCII)
            if name != symbol.name or (registered_definition(name) and not was_read):
                name = next(each for suffix in count() if (each := f"{name}_{suffix}") not in self._taken)
                self._taken.add(name)
            self._names[function] = name
            self._named.append(function)
        return self._names[function]

    def functions(self) -> Iterator[Function]:
        """The functions named so far, and those that they name."""
        for op in self._named:
            types = ir.function_type(op).inputs
            names = self._argument_names(op)
            arguments = [NodeOutput(Node(name, ARGUMENT), 0, type) for name, type in zip(names, types, strict=True)]
            if isinstance(gradient := op.attributes.get(_GRADIENT), ir.SymbolRefAttr):
                self._gradients[self._names[op]] = self.name_of(gradient)
            try:
                yield Function(op, arguments, Body(self.context, op, arguments), self._attributes(op.attributes))
            except Inexpressible as error:
                raise self.context.refusal(op, error) from None

    def _argument_names(self, function: ir.Operation) -> list[str]:
        original, number = (
            self.context.originals.functions.get(self._names[function]),
            len(ir.function_type(function).inputs),
        )
        if original is not None and len(original.signature.input_arg) == number:
            return [each.name for each in original.signature.input_arg]
        return [f"argument_{index}" for index in range(number)]

    def _attributes(self, attributes: ir.DictAttr) -> dict[str, Any]:
        own = {name[3:]: each for name, each in attributes.items() if name[:3] == "tf." and name not in _NOT_ATTRIBUTES}
        return self.context.forms.attributes.values(own)

    def encode(self, functions: Sequence[Function]) -> list[Bytes]:
        """A FunctionDefLibrary."""
        pieces: list[Bytes] = []
        for function in functions:
            try:
                pieces += field(_FUNCTION_FIELD, self._encode(function))
            except Inexpressible as error:
                raise self.context.refusal(function.op, error) from None
        gradients = [{"function_name": name, "gradient_func": other} for name, other in self._gradients.items()]
        return [*pieces, message_class("FunctionDefLibrary")(gradient=gradients).SerializeToString()]

    def _encode(self, function: Function) -> list[Bytes]:
        op, arguments, body, attributes = function
        give_names([*(each.node for each in arguments), *body.nodes])
        name = self._names[op]
        results = self.context.forms.result_names(name, len(body.results))
        controls = [node.name for node in body.must_run]
        is_stateful = _STATEFUL in op.attributes or (
            name not in self.context.originals.functions and self.context.accesses.of_function(op) is not Access.NONE
        )
        signature = {
            "name": name,
            "input_arg": [_port(each.node.name, each.type) for each in arguments],
            "output_arg": list(map(_port, results, ir.function_type(op).results)),
            "is_stateful": is_stateful or any(node.form.shared_name for node in body.nodes),
            "control_output": controls,
        }
        of_arguments = list(map(self._attributes, port_attributes(op, "argument")))
        for own, argument in zip(of_arguments, arguments, strict=True):
            if (shape := tensor_type(argument.type).shape) is not None:
                own["_output_shapes"] = {"list": {"shape": [shape_fields(shape)]}}
        message = message_class("FunctionDef")(
            signature=signature,
            attr=attributes,
            arg_attr={index: {"attr": own} for index, own in enumerate(of_arguments) if own},
            ret={result: tensor.in_function() for result, tensor in zip(results, body.results, strict=True)},
            control_ret={control: control for control in controls},
        )
        nodes = [piece for node in body.nodes for piece in field(_NODE_FIELD, encode(node, None))]
        return [message.SerializeToString(deterministic=True), *nodes]


def _port(name: str, type: ir.Type) -> dict[str, Any]:
    element = tensor_type(type).element
    held = element.subtypes if isinstance(element, ir.HandleType) else ()
    described = [{"dtype": dtype_number(each.element), "shape": shape_fields(each.shape)} for each in held]
    return {"name": name, "type": dtype_number(element), "handle_data": described}


def _without_regions(module: ir.Module) -> ir.Module:
    """The module itself, or a copy whose branches and loops name functions."""
    dialect = next((dialect_of(op.name) for op in module.walk() if op.regions and op.name.startswith("tf.")), None)
    if dialect is None or dialect.outline_regions is None:
        return module
    converted = copy(module)
    converted.operation, converted.diagnostics = module.operation.clone(), []
    dialect.outline_regions(converted)
    return converted

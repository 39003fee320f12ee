"""What all the graphs of one file share: its functions, the definitions of its ops, and its limits."""

import re
from collections.abc import Collection
from itertools import count
from math import prod

from irtool import ir
from irtool.formats.graphdef.attributes import Attributes, function_names
from irtool.formats.graphdef.definitions import OP_NAME, Definition, registered_definition, stated_definition
from irtool.formats.graphdef.forms import Form, form_of, with_recorded_shapes
from irtool.formats.graphdef.messages import GraphError, Message
from irtool.formats.graphdef.meta_graphs import Model
from irtool.formats.graphdef.places import Places, about_node
from irtool.opdefs.near_misses import MOST_SUGGESTIONS, near_miss

# Far above any real graph. A few bytes can ask for many tensors, in a list or in each of many signatures.
MAX_TENSORS = 5_000_000
_SMALL_CONSTANT = 64


def _is_small(constant: Message) -> bool:
    """Axes and sizes repeat in every layer, and are converted once."""
    if "value" not in constant.attr:
        return False
    return prod([dim.size for dim in constant.attr["value"].tensor.tensor_shape.dim]) <= _SMALL_CONSTANT


class Library:
    """`entries` are symbols that no function may take. `keeps_names` adds the attributes that only a writer needs."""

    def __init__(self, model: Model, entries: Collection[str], places: Places, *, keeps_names: bool) -> None:
        graph = model.graph
        self.places = places
        self.keeps_names = keeps_names
        self.functions: dict[str, Message] = {}
        for function in graph.library.function:
            name = function.signature.name
            if not name:
                raise GraphError("a function of the library has no name")
            if self.functions.setdefault(name, function) != function:
                raise GraphError(f"the library has two different functions named '{name}'")
        self.gradients: dict[str, str] = {each.function_name: each.gradient_func for each in graph.library.gradient}
        self.warnings: dict[str, ir.Diagnostic] = {}
        self._producer = graph.versions.producer
        self._op_defs = {op_def.name: op_def for op_def in model.meta_graph.meta_info_def.stripped_op_list.op}
        self._symbols = {name: ir.SymbolRefAttr(self._free_name(name, entries)) for name in self.functions}
        self._names = {symbol: name for name, symbol in self._symbols.items()}
        self.attributes = Attributes(self._symbols, model.contents)
        self._forms: dict[tuple[object, ...], Form] = {}
        self._definitions: dict[str, Definition | None] = {}
        self.unknown_ops: set[str] = set()
        self._tensors = 0

    def _free_name(self, function: str, entries: Collection[str]) -> str:
        if function not in entries:
            return function
        others = (f"{function}_{suffix}" for suffix in count())
        return next(name for name in others if name not in entries and name not in self.functions)

    def symbol_for(self, function: str) -> ir.SymbolRefAttr:
        if function not in self._symbols:
            raise GraphError(f"the library has no function named '{function}'")
        return self._symbols[function]

    def functions_in(self, attributes: ir.DictAttr) -> list[str]:
        return [self._names[symbol] for symbol in ir.symbol_references(attributes) if symbol in self._names]

    def mentioned_by(self, function: str) -> list[str]:
        """The functions that a function names outside its nodes, such as its gradient."""
        attributes = self.functions[function].attr
        names = [
            self.gradients.get(function, ""),
            *(name for key in sorted(attributes) for name in function_names(attributes[key])),
        ]
        return [name for name in names if name in self.functions]

    def form(self, node: Message) -> Form | None:
        """None for an op that nothing defines."""
        op, values = node.op, node.attr
        definition = self._definition(op)
        if definition is None:
            return None
        if op == "_Arg" or not (op in self.functions or registered_definition(op)):
            return with_recorded_shapes(self._new_form(node, definition), node)
        # A key would hold a second copy of the weights, and lacks the `_output_shapes` of an old Placeholder.
        if op == "Placeholder" or (op == "Const" and not _is_small(node)):
            return self._new_form(node, definition)
        key = (op, node.device, *[(key, values[key].SerializeToString()) for key in values if key != "_output_shapes"])
        if key not in self._forms:
            self._forms[key] = self._new_form(node, definition)
        return self._forms[key]

    def node_attributes(self, node: Message) -> dict[str, ir.Attribute]:
        return self.attributes.convert_all(node.attr) | {"device": ir.StringAttr(node.device)}

    def warn_of_unknown_op(self, function: str, node: Message) -> None:
        if node.op not in self.unknown_ops:
            self.unknown_ops.add(node.op)
            hint = near_miss(f"tf.{node.op}").replace("'tf.", "'") if len(self.unknown_ops) <= MOST_SUGGESTIONS else ""
            message = f"op '{node.op}' is unknown, so it is not checked and its outputs are guessed from their uses"
            self.warn(function, node.name, message + hint)

    def warn(self, function: str, node: str, message: str) -> None:
        """Only the first node with this message gets it."""
        if message not in self.warnings:
            position, text = self.places.position(function, node), about_node(function, node, message)
            self.warnings[message] = ir.diagnose(self.places.source, position, "warning", text)

    def has_mixed_dtypes(self, loop: Message) -> bool:
        """Whether the functions of a While node take or give other dtypes than the node does."""
        condition, body = (self.functions.get(loop.attr[name].func.name) for name in ("cond", "body"))
        if condition is None or body is None:
            return False
        own = loop.attr["T"].list.type
        sides = (condition.signature.input_arg, body.signature.input_arg, body.signature.output_arg)
        return any(port.type != dtype for side in sides for port, dtype in zip(side, own, strict=False))

    def count_tensors(self, added: int) -> None:
        self._tensors += added
        if self._tensors > MAX_TENSORS:
            raise GraphError(f"the file has more than {MAX_TENSORS:,} tensors")

    def _new_form(self, node: Message, definition: Definition) -> Form:
        callee = self.symbol_for(node.op) if node.op in self.functions else None
        form = form_of(node, self.node_attributes(node), definition, callee, self._producer)
        for key, kind in definition.kinds.items():
            for name in function_names(node.attr[key]) if "func" in kind and key in node.attr else ():
                if name not in self.functions and node.op != "SymbolicGradient" and registered_definition(node.op):
                    raise GraphError(f"attribute '{key}': the library has no function named '{name}'")
        callees = self.functions_in(form.attributes)
        return form._replace(callees=callees) if callees else form

    def _definition(self, op: str) -> Definition | None:
        if op not in self._definitions:
            if op in self.functions:
                definition: Definition | None = stated_definition(self.functions[op].signature, self.attributes)
            elif not re.fullmatch(OP_NAME, op, re.ASCII):
                raise GraphError(f"'{op}' is neither an op nor a function of the library")
            elif (definition := registered_definition(op)) is None and op in self._op_defs:
                definition = stated_definition(self._op_defs[op], self.attributes)
            self._definitions[op] = definition
        return self._definitions[op]

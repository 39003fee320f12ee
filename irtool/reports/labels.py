"""What to call ops and values."""

import re

from irtool import ir
from irtool.analysis import Analysis
from irtool.analysis.inputs import argument_names
from irtool.opdefs.definition import Trait
from irtool.reports.flow import Flow, Role, Step
from irtool.structure.queries import has_trait
from irtool.syntax.written_names import written_name, written_result_names


class Labels:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._nodes: dict[ir.Operation, str | None] = {}
        self._written: dict[ir.Operation, list[str | None]] = {}
        self._arguments: dict[ir.Operation, list[list[str]]] = {}

    def node(self, op: ir.Operation) -> str | None:
        if op not in self._nodes:
            self._nodes[op] = self._analysis.node_name(op)
        return self._nodes[op]

    def name(self, value: ir.Value) -> str | None:
        """The name of a result's node, or of an argument."""
        owner = value.owner
        if isinstance(owner, ir.Operation):
            return self.node(owner)
        if value in self._analysis.inputs:
            return self._analysis.inputs[value].names[0]
        function = owner.parent
        if function is None or not has_trait(function, Trait.FUNCTION) or function.body is not owner:
            return f"arg{value.index}"
        if function not in self._arguments:
            self._arguments[function] = argument_names(function)
        return self._arguments[function][value.index][0]

    def of_value(self, value: ir.Value) -> str:
        """Its node, with the port if there are several, or else its name in the source."""
        owner, name = value.owner, self.name(value)
        if isinstance(owner, ir.Operation) and name:
            has_ports = len(owner.results) > 1 and isinstance(owner.results[1].type, ir.TensorType)
            return f"{name}:{value.index}" if has_ports else name
        if name and name != f"arg{value.index}":
            return name
        return self.written(value) or name or ""

    def written(self, value: ir.Value) -> str | None:
        """Its name in the file's text. What a module inside an attribute calls it is of no use to a reader."""
        owner, module = value.owner, self._analysis.module
        if self._is_embedded(owner):
            return None
        if isinstance(owner, ir.Block):
            return written_name(module, value)
        if owner not in self._written:
            self._written[owner] = written_result_names(module, owner)
        return self._written[owner][value.index]

    def of_flow(self, flow: Flow) -> str:
        return flow.step.key or self.of_value(flow.value) or short_op_name(flow.step.op)

    def of_step(self, step: Step) -> str:
        """As `of_flow`, without a port."""
        if step.role is Role.OP and step.node:
            return step.node
        if step.outputs:
            return self.of_flow(step.outputs[0])
        return short_op_name(step.op)

    def line(self, item: ir.Value | ir.Operation) -> int | None:
        position, owner = (item.position, item) if isinstance(item, ir.Operation) else (position_of(item), item.owner)
        if position < 0 or self._is_embedded(owner):
            return None
        return self._analysis.module.source.line_and_column(position)[0]

    def _is_embedded(self, owner: ir.Operation | ir.Block) -> bool:
        op = owner if isinstance(owner, ir.Operation) else owner.parent
        return op is not None and self._analysis.carrier_of(op) is not None


def position_of(value: ir.Value) -> int:
    owner = value.owner
    if isinstance(owner, ir.Operation):
        return owner.position
    if owner.argument_locations:
        return owner.argument_locations[value.index][0]
    return owner.parent.position if owner.parent else -1


def short_op_name(op: ir.Operation | None) -> str:
    """The op's name without the prefix of TensorFlow or StableHLO."""
    return re.sub(r"^(tf|tf_executor|stablehlo)\.", "", op.name) if op else "argument"


def kind_of(step: Step) -> str:
    """The text in the column of ops."""
    if step.role is Role.OUTPUT:
        return "output"
    if step.outputs and isinstance(step.outputs[0].value.owner, ir.Block):
        return {Role.INPUT: "input", Role.STATE: "state"}.get(step.role, "argument")
    return short_op_name(step.op)


def own_name(step: Step, label: str) -> str:
    """A label without the scopes that stand around it. Inputs and outputs keep the whole name, which callers use."""
    return label if step.role in (Role.INPUT, Role.OUTPUT) else split_name(label)[-1]


def split_name(name: str) -> list[str]:
    """The scopes of a node's name, and its last part. A converter joins the names of fused nodes with semicolons."""
    return re.findall(r"(?:\([^()]*\)|[^/])+", name.partition(";")[0]) or [name]


def plain_function_name(function: ir.Operation) -> str:
    """The function's name without what TensorFlow adds when it traces a Python function."""
    name = ir.symbol_name(function) or ""
    return re.sub(r"^__inference_(.+?)(?:_layer_call_\w+)?_\d+$", r"\1", name)

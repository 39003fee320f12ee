"""Valid ops that cannot run where they stand: Python callbacks in a SavedModel, and what XLA cannot compile."""

from collections.abc import Iterator
from typing import cast

from irtool import ir
from irtool.check.steps import Graphs, label, op_name
from irtool.dialects.tf.serving import PYTHON_CALLBACKS, WITHOUT_XLA_KERNEL
from irtool.opdefs.registry import definition_of
from irtool.reports.flow import FlowGraph, Level, Role, Step
from irtool.reports.layers import Dependence, reach
from irtool.structure.compiled import compiles_callee, is_marked_for_xla


def python_callbacks(graphs: Graphs) -> Iterator[ir.Diagnostic]:
    for graph in [*graphs.exported, *[graph for graph, _ in graphs.setup]]:
        needed = _needed(graph)
        for step in graph.steps:
            if step.op and op_name(step) in PYTHON_CALLBACKS and step in needed:
                message = f"{label(step)} calls a Python function, which is not saved: no other process can run it"
                yield graphs.analysis.diagnose("error", step.op, message)


def uncompilable_ops(graphs: Graphs) -> Iterator[ir.Diagnostic]:
    """XLA compiles every branch, taken or not. It first folds constants, and prunes the functions that it inlines."""
    for graph in graphs.exported:
        needed, from_data = _needed(graph), Dependence(graph).from_data
        for (call, _), steps in _compilations(graphs, graph).items():
            if needed.isdisjoint(steps):
                continue
            function = cast(ir.Operation, graphs.analysis.call_graph.bodies(call)[0]) if call else graph.function
            for step in steps:
                if fault := _compile_fault(step, function, step in needed, step in from_data):
                    yield graphs.analysis.diagnose("error", step.op or function, fault)


def _compile_fault(step: Step, function: ir.Operation, is_needed: bool, varies: bool) -> str | None:
    if step.outputs and step.outputs[0].value.owner is function.body and step.outputs[0].fact.dtype == "string":
        return f"XLA cannot compile @{ir.symbol_name(function)} (jit_compile): it takes a string"
    is_kept = (is_needed or step.is_skipped or step.function is function) and (varies or _is_stateful(step))
    if is_kept and WITHOUT_XLA_KERNEL.row(op_name(step)) is not None and step.op:
        kind = step.op.name.partition(".")[2]
        return f"XLA has no kernel for {kind}, so {label(step)} cannot be in a function with jit_compile"
    return None


def _compilations(graphs: Graphs, graph: FlowGraph) -> dict[tuple[ir.Operation | None, tuple[Level, ...]], list[Step]]:
    """The steps that XLA compiles together, by the outermost call that asks for that, and the path to it."""
    if is_marked_for_xla(graph.function):
        return {(None, ()): graph.steps}
    found: dict[tuple[ir.Operation | None, tuple[Level, ...]], list[Step]] = {}
    for step in graph.steps:
        for depth, level in enumerate(step.path):
            if level.kind == "call" and level.op and compiles_callee(level.op, graphs.analysis.call_graph):
                found.setdefault((level.op, step.path[:depth]), []).append(step)
                break
    return found


def _needed(graph: FlowGraph) -> set[Step]:
    """TensorFlow prunes a stateless op that leads to no result."""
    goals = [step for step in graph.steps if (step.role is Role.OUTPUT or _is_stateful(step)) and not step.is_skipped]
    return reach(goals, lambda step: [flow.step for flow in (*step.inputs, *step.controls)])


def _is_stateful(step: Step) -> bool:
    definition = definition_of(name) if (name := op_name(step)) else None
    return definition is not None and definition.signature is not None and definition.effects.is_stateful

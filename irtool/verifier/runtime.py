"""What TensorFlow's runtime would refuse when it loads a module, although MLIR's verifier accepts it."""

from collections.abc import Iterator, Sequence

from irtool import ir
from irtool.opdefs.conversion import dtype_of, is_ref
from irtool.opdefs.dtypes import DTYPES_BY_REF_NAME
from irtool.opdefs.interfaces import Call, Loop
from irtool.opdefs.parts import kernel_check
from irtool.opdefs.registry import definition_of
from irtool.opdefs.signature import Signature
from irtool.structure.call_graph import CallGraph
from irtool.structure.queries import forwarded_from, passed_operands
from irtool.syntax.locations import node_name
from irtool.verifier.checks import GRAPH_VERSIONS, dtypes_agree, invalid, types_of
from irtool.verifier.faults import diagnostics_of
from irtool.verifier.signatures import groups_of, signature_fault
from irtool.verifier.types import element
from irtool.verifier.variable_dtypes import variable_faults


def runtime_diagnostics(module: ir.Module) -> list[ir.Diagnostic]:
    """An error for each malformed op of a verified module, whether or not a run would reach it."""
    version = _graph_version(module)
    faults_by_case: dict[tuple[object, ...], str | None] = {}
    calls = CallGraph(module.operation)
    of_variables = variable_faults(module, calls)
    diagnostics = []
    for op in module.walk():
        definition = definition_of(op.name)
        fault = None
        if signature := definition.signature:
            case = (op.name, op.attributes, types_of(op.operands), types_of(op.results))
            if case not in faults_by_case:
                faults_by_case[case] = (
                    _removal(signature, version) or signature_fault(op, signature) or _kernel_fault(op)
                )
            fault = faults_by_case[case] or of_variables.get(op) or next(_ref_faults(op, signature), None)
        if not fault and isinstance(definition.interface, Call | Loop):
            fault = next(_call_faults(op, calls), None)
        if fault:
            node = node_name(module, op)
            diagnostics += diagnostics_of(module, invalid(op, f"{fault} (node '{node}')" if node else fault))
    return diagnostics


def _graph_version(module: ir.Module) -> int:
    versions = module.operation.attributes.get(GRAPH_VERSIONS)
    producer = versions.get("producer") if isinstance(versions, ir.DictAttr) else None
    return producer.value if isinstance(producer, ir.IntegerAttr) else 0


def _removal(signature: Signature, version: int) -> str | None:
    if signature.removed_in is None or version < signature.removed_in:
        return None
    return f"was removed in version {signature.removed_in} of GraphDef, and this graph has version {version}"


def _kernel_fault(op: ir.Operation) -> str | None:
    faults = kernel_check.find(op.name)
    return next(faults(op), None) if faults else None


def _ref_faults(op: ir.Operation, signature: Signature) -> Iterator[str]:
    """Freezing a graph makes its variables constants, and may leave the ops that update them."""
    if not any(port.is_ref for port in signature.operands):
        return
    for port, values in groups_of(op, signature, "operand") or ():
        for value in values if port.is_ref else ():
            if not is_ref(value.type) and _states_whether_ref(value):
                yield f"operand '{port.name}' must be a reference to a variable, but is a {value.type}"


def _states_whether_ref(value: ir.Value) -> bool:
    """Some dtypes have no ref type in the IR, and the results of an op with no definition are guessed."""
    owner = (forwarded_from(value) or value).owner
    is_guessed = isinstance(owner, ir.Operation) and not definition_of(owner.name).is_defined
    return dtype_of(element(value.type)) in DTYPES_BY_REF_NAME.values() and not is_guessed


def _call_faults(op: ir.Operation, calls: CallGraph) -> Iterator[str]:
    """A call against its callee, or a loop against its body. MLIR's verifier may have compared only their counts."""
    callee = calls.bodies(op)[-1]
    if not isinstance(callee, ir.Operation):
        return
    name, wanted = ir.symbol_name(callee), ir.function_type(callee)
    sides: list[tuple[str, str, Sequence[ir.Type], Sequence[ir.Type]]] = [
        ("operand", "takes", types_of(passed_operands(op)), wanted.inputs),
        ("result", "gives", types_of(op.results), wanted.results),
    ]
    for side, verb, ours, theirs in sides:
        if len(ours) != len(theirs):
            yield f"has {len(ours)} {side}s, but @{name} {verb} {len(theirs)}"
        for position, (a, b) in enumerate(zip(ours, theirs, strict=False)):
            if not dtypes_agree(a, b):
                yield f"{side} #{position} is {dtype_of(element(a))}, but @{name} {verb} {dtype_of(element(b))}"

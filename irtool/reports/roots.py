"""Root causes, and those that can be told from one op alone."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from irtool import ir
from irtool.opdefs.interfaces import Call
from irtool.opdefs.registry import definition_of
from irtool.reports.flow import Flow
from irtool.reports.probing import Probe
from irtool.reports.records import CauseKind
from irtool.shapes import Element, Tensor, Unknown

About = Literal["rank", "elements"] | int

DECLARE = "state the shape with tf.ensure_shape when you export, or in the op's result type"
DECLARE_OR_PAD = f"if it never varies, {DECLARE}; otherwise pad or cut the result to a fixed size"
FIX_INPUTS = "give the inputs' sizes as numbers with --input"
COPY_CALLEE = "run tf-opt -tf-guarantee-all-funcs-one-use, which gives each caller its own copy of the function"


class Root(NamedTuple):
    kind: CauseKind
    flow: Flow
    reason: str
    remedy: str


def plain_cause(flow: Flow, op: ir.Operation) -> Root | None:
    """A cause that holds whatever is known of the operands."""
    definition = definition_of(op.name)
    if not flow.step.is_followed:
        return Root("callers", flow, "this call is recursive, or one of too many to follow", DECLARE)
    if isinstance(definition.interface, Call):
        return Root("no rule", flow, "the function that this op calls has no body here", DECLARE)
    if definition.infer is None:
        remedy = f'register one with @irtool.rule("{op.name.removeprefix("tf.")}") and --load it'
        return Root("no rule", flow, f"'{op.name}' has no shape rule", remedy)
    ports = definition.signature.results[flow.value.index : flow.value.index + 1] if definition.signature else ()
    if any("reserve" in port.name for port in ports):  # That is what TensorFlow's signatures call such outputs.
        reason = f"this output of '{op.name}' is scratch space for its gradient, and the kernel chooses its shape"
        return Root("kernel", flow, reason, "none is needed, unless something other than the gradient uses it")
    return None


def own_cause(probe: Probe, flow: Flow, op: ir.Operation, about: About, can_fix_inputs: bool) -> Root:
    """The cause where the rule leaves this open although all that it reads of the operands is known.

    `can_fix_inputs` says that the operands' sizes follow from the inputs', so that `--input` makes numbers of them.
    """

    def is_given(results: list[Tensor] | None) -> bool:
        shape = results[flow.value.index].shape if results else None
        return shape is not None and not (isinstance(about, int) and has_unknown(shape[about : about + 1]))

    what = "rank" if about == "rank" else "size"
    to_numbers = FIX_INPUTS if can_fix_inputs else f"resolve the unknown sizes of its operands, or {DECLARE}"
    if is_given(probe.actual):
        return Root("limit", flow, f"the {what} is known in this call, but was not followed through it", DECLARE)
    if is_given(probe.with_short_sizes):
        return Root("limit", flow, f"the expression for this {what} grew too long to keep", to_numbers)
    if is_given(probe.with_numbers):
        reason = f"the {what} that '{op.name}' gives is known only once the sizes of its operands are numbers"
        return Root("limit", flow, reason, to_numbers)
    if definition_of(op.name).effects.uses_state:
        return Root("data", flow, f"'{op.name}' decides this {what} when it runs", DECLARE_OR_PAD)
    if probe.with_numbers and any(each.fact.value is None for each in flow.step.inputs):
        return Root("data", flow, f"the shape that '{op.name}' gives depends on its data", DECLARE_OR_PAD)
    return Root(
        "no rule", flow, f"the shape rule of '{op.name}' does not give this {what}", f"if it never varies, {DECLARE}"
    )


def has_unknown(parts: Sequence[Element]) -> bool:
    return any(isinstance(part, Unknown) for part in parts)

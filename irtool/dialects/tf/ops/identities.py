"""Ops that pass a tensor on, perhaps after they check or print it, and assertions."""

from irtool import ir
from irtool.opdefs.common_rules import fixed, scalar, unchanged
from irtool.opdefs.parts import extremes, partial_values, rule, values, verifier
from irtool.rewrite import Rewriter, canonicalization, splat_of
from irtool.rewrite.patterns import Folded, folder
from irtool.rewrite.rewriter import Replacement
from irtool.shapes import Enforcer, Shape, Tensor, as_size, element_count, is_true, merge, require_to_run
from irtool.values import Array, Form, OpFails, fail_unless, np, scalars
from irtool.values.extremes import every_element
from irtool.values.indexing import Elements, elements_of
from irtool.values.moving import same_elements
from irtool.verifier.checks import cast_compatible, once_per_case
from irtool.verifier.types import expect_inferred, shape

_FOLLOWED = (
    "DebugGradientIdentity DeepCopy GuaranteeConst Identity PreventGradient Print Snapshot StopGradient _EagerConst"
)
_OTHERS = "Copy CopyHost DebugGradientRefIdentity DebugIdentity DebugIdentityV2 DebugIdentityV3 RefIdentity"
_CHECKING = "CheckNumerics CheckNumericsV2"

rule(_FOLLOWED, _OTHERS, _CHECKING)(unchanged)
values(_FOLLOWED, "EnsureShape")(same_elements)
extremes("EnsureShape Identity PreventGradient Snapshot StopGradient")(every_element)


@values(_OTHERS)
def passed_on(x: Array) -> Array:
    return x


@values("_ArrayToList _ListToArray")
def regrouped(tensors: list[Array], *, operand_dtypes: list[str], result_dtypes: list[str]) -> list[Array]:
    fail_unless(operand_dtypes == result_dtypes, "The results' dtypes differ from the operands'")
    return tensors


@values(_CHECKING)
def check_numerics(x: Array, *, message: str, is_compiled: bool) -> Array:
    if not is_compiled and not np.isfinite(x).all():
        raise OpFails(f"{message} : Tensor had {'NaN' if np.isnan(x).any() else 'Inf'} values")
    return x


@partial_values(_CHECKING)
def checked_elements(tensor: Tensor) -> Tensor:
    return tensor


@rule("EnsureShape")
def ensure_shape(tensor: Tensor, *, shape: Shape) -> Tensor:
    return tensor._replace(shape=merge(tensor.shape, shape))


@folder("EnsureShape")
def fold_ensure_shape(op: ir.Operation) -> Folded:
    sizes, wanted = shape(op.operands[0]), op.attributes.get("shape")
    if sizes is None or not isinstance(wanted, ir.ShapeAttr) or wanted.shape is None or len(sizes) != len(wanted.shape):
        return None
    is_met = all(want in (None, size) for size, want in zip(sizes, wanted.shape, strict=True))
    return op.operands[0] if is_met and cast_compatible(op.operands[0].type, op.results[0].type) else None


@rule("IdentityN _ArrayToList _ListToArray")
def identity_n(tensors: list[Tensor]) -> list[Tensor]:
    return tensors


@values("IdentityN")
def identity_n_values(tensors: list[Array], *, xp: Form) -> list[Array]:
    return tensors


@rule("Assert")
def assertion(condition: Tensor, data: list[Tensor]) -> list[Shape]:
    texts = [each.value[0] for each in data if each.dtype == "string" and each.value]
    reason = f": {texts[0]!s:.200}" if texts else ""
    holds = is_true(condition.value[0]) if condition.value else None
    require_to_run(holds, f"Assertion failed{reason}", by=Enforcer.CPU_KERNEL)
    return []


@values("Assert")
def assertion_values(condition: Array, data: list[Array], *, is_compiled: bool) -> None:
    """The rule has seen the condition's one element."""
    fail_unless(is_compiled or condition.ndim == 0, "The condition must be a scalar")


rule("PrintV2")(fixed("->"))


@values("PrintV2")
def print_nothing(text: Array) -> None:
    """The op may name a file, and a run writes none."""
    fail_unless(text.ndim == 0, "The text must be a scalar")


rule("ToBool")(scalar)


@values("ToBool")
def to_bool(x: Array) -> bool:
    return bool(x.item()) if x.ndim == 0 else bool(x.size)


@partial_values("ToBool")
def truth_from_shape(tensor: Tensor) -> Elements | None:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it has no elements."""
    if tensor.shape is None:
        return None
    if tensor.shape:
        return (scalars.less(0, element_count(tuple(map(as_size, tensor.shape)))),)
    (element,) = elements_of(tensor)
    return (bool(element) if isinstance(element, str) else scalars.is_nonzero(element),)


@verifier("ToBool")
@once_per_case
def verify_to_bool(op: ir.Operation) -> None:
    expect_inferred(op, [ir.TensorType((), ir.I1)])


@canonicalization("Assert")
def assert_with_true(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    return [] if splat_of(op.operands[0]) is True else None

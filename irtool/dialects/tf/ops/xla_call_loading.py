"""What TensorFlow refuses when it loads the module of an `XlaCallModule`."""

from collections.abc import Iterator

from irtool import ir
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.parts import kernel_check
from irtool.verifier.types import element

_VERSIONS = range(4, 11)
_FIRST_WITH_PLATFORMS = 6
_FIRST_WITH_TOKENS_ANYWHERE = 9
_DIALECTS = ("builtin", "chlo", "func", "sdy", "stablehlo")


@kernel_check("XlaCallModule")
def _faults(op: ir.Operation) -> Iterator[str]:
    from irtool.dialects.tf import xla_call  # It brings in the reader of bytecode.

    given = {
        name: plain_value(value)
        for name in ("version", "platforms", "dim_args_spec")
        if (value := op.attributes.get(name))
    }
    version = given.get("version", 0)
    if version not in _VERSIONS:
        yield f"has version {version}, but TensorFlow 2.21 loads versions {_VERSIONS[0]} to {_VERSIONS[-1]}"
    if version >= _FIRST_WITH_PLATFORMS and not given.get("platforms"):
        yield f"of version {version} must name its platforms"
    if given.get("dim_args_spec"):
        yield "has a dim_args_spec, which TensorFlow no longer takes"
    payload = xla_call.payload_of(op)
    if not payload and xla_call.ENTRY_FUNCTION in op.attributes:
        return
    try:
        embedded = xla_call.bind(op, xla_call.read_payload(op))
    except ir.Error as error:
        if not xla_call.may_be_too_new(payload):
            yield f"cannot be loaded: {error.diagnostics[0].message}"
        return
    formals = embedded.function.body.arguments
    tokens = [formal.index for formal in formals if formal.type.text == "!stablehlo.token"]
    has_token = op.attributes.get("has_token_input_output") is ir.BoolAttr(True)
    if version < _FIRST_WITH_TOKENS_ANYWHERE and has_token != (tokens == [0]):
        yield "must have has_token_input_output just if its module takes a token first"
    for formal, operand in zip(formals, embedded.arguments, strict=False):
        if operand and _differ(operand, formal):
            position = op.operands.index(operand)
            yield f"operand #{position} is {element(operand.type)}, but its module takes {element(formal.type)}"
    for inner in embedded.module.walk():
        if inner.name.partition(".")[0] not in _DIALECTS:
            yield f"has '{inner.name}' in its module, which may hold only ops of {', '.join(_DIALECTS)}"
    for assertion in xla_call.custom_calls(embedded.module, "shape_assertion"):
        if assertion.attributes.get("has_side_effect") is not ir.BoolAttr(True):
            yield "has a shape_assertion without has_side_effect in its module"


def _differ(ours: ir.Value, theirs: ir.Value) -> bool:
    """TensorFlow's own dtypes, such as the quantized ones, reach XLA under other names, and are not compared."""
    a, b = element(ours.type), element(theirs.type)
    return a is not b and scalar_of(a) is not None and scalar_of(b) is not None

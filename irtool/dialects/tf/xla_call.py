"""The StableHLO module inside an `XlaCallModule`, and how the op's operands and results meet its `main`."""

import re
from collections.abc import Sequence

from irtool import ir
from irtool.dialects.vhlo.bytecode import versions
from irtool.formats import bytecode
from irtool.formats.bytecode.container import Container
from irtool.opdefs.conversion import tensor_of_constant
from irtool.opdefs.interfaces import Callback, Embedded
from irtool.syntax.reader import read
from irtool.verifier import verify

OP = "tf.XlaCallModule"
ENTRY_FUNCTION = "_entry_function"
"""Names the function that stands for the payload, once that has been moved into the module around the op."""
CALLBACK_CONFIG = "tf.backend_config"

_TOKENS = frozenset({"!stablehlo.token", "!mhlo.token"})
_FIRST_VERSION_WITH_ASSERTIONS = 7
_DIMENSION = re.compile(r"(\d{1,9})\.(\d{1,9})")


def open_module(op: ir.Operation) -> Embedded:
    """The module is a new copy each time. Raises `ir.Error`."""
    entry = op.attributes.get(ENTRY_FUNCTION)
    if isinstance(entry, ir.SymbolRefAttr) and not payload_of(op):
        module, name = _copy_of_functions(op, entry.name), entry.name
    else:
        module, name = read_payload(op), "main"
    if any(inner.name == OP for inner in module.walk()):
        raise ir.Error(f"the embedded module holds another {OP}")
    if not _checks_assertions(op):
        for assertion in custom_calls(module, "shape_assertion"):
            if not assertion.results:
                assertion.erase()
    return bind(op, module, name)


def payload_of(op: ir.Operation) -> bytes:
    payload = op.attributes.get("module")
    return payload.value.encode("utf-8", "surrogateescape") if isinstance(payload, ir.StringAttr) else b""


def is_bytecode(payload: bytes) -> bool:
    return payload.startswith(b"ML\xefR")


def read_payload(op: ir.Operation) -> ir.Module:
    """The first versions of the op held text."""
    payload, name = payload_of(op), "the embedded module"
    if is_bytecode(payload):
        module = bytecode.read(payload, name)
    else:
        module = read(ir.Source(name, payload.decode("utf-8", "surrogateescape")))
    verify(module)
    return module


def write_payload(op: ir.Operation, module: ir.Module) -> None:
    """Make `module` the op's payload, in the version of the one that it had. Raises `CannotWrite`."""
    from irtool.dialects.vhlo.bytecode.writer import portable_artifact

    op.set_attribute("module", ir.attribute_of(b"".join(portable_artifact(module, payload_version(op)))))


def payload_version(op: ir.Operation) -> str | None:
    """None unless the payload is a portable artifact of StableHLO."""
    payload = payload_of(op)
    return versions.of_producer(Container(memoryview(payload)).producer) if is_bytecode(payload) else None


def may_be_too_new(payload: bytes) -> bool:
    """Whether it names a version of StableHLO that irtool does not know, so that failing to read it proves nothing."""
    named = re.match(rb"ML\xefR.StableHLO_v([\d.]+)\0", payload, re.DOTALL)
    version = versions.parse(named[1].decode()) if named else None
    return version is not None and version > versions.NEWEST


def _copy_of_functions(op: ir.Operation, entry: str) -> ir.Module:
    """The function `entry` of the module around `op`, with those that it calls."""
    around = op.parent
    while around and around.name != ir.MODULE:
        around = around.parent
    symbols = ir.symbol_table(around) if around else {}
    block = ir.Block()
    pending = [entry]
    while pending:
        if function := symbols.pop(pending.pop(), None):
            block.append(copy := function.clone())
            for inner in copy.walk():
                inner.position, inner.location = -1, None
                own = inner.attributes.updated({CALLBACK_CONFIG: None})
                pending += [callee.name for callee in ir.symbol_references(own)]
    return ir.Module(ir.Operation(ir.MODULE, regions=[ir.Region([block])]), ir.Source(f"@{entry}", ""))


def _checks_assertions(op: ir.Operation) -> bool:
    version = op.attributes.get("version")
    is_recent = isinstance(version, ir.IntegerAttr) and version.value >= _FIRST_VERSION_WITH_ASSERTIONS
    return is_recent and "shape_assertions" not in _strings(op, "disabled_checks")


def custom_calls(module: ir.Module, target: str) -> list[ir.Operation]:
    name = ir.StringAttr(target)
    return [op for op in module.walk() if op.attributes.get("call_target_name") is name]


def called_function(op: ir.Operation, call: ir.Operation) -> ir.SymbolRefAttr:
    """The function that a `tf.call_tf_function` inside `op` runs: one of `function_list`, unless it names its own."""
    config, listed = call.attributes.get(CALLBACK_CONFIG), op.attributes.get("function_list")
    functions = listed.items if isinstance(listed, ir.ArrayAttr) else ()
    options = config if isinstance(config, ir.DictAttr) else ir.NO_ATTRIBUTES
    function, index = options.get("called_func"), options.get("called_index")
    if isinstance(index, ir.IntegerAttr) and 0 <= index.value < len(functions):
        function = functions[index.value]
    if isinstance(function, ir.FuncAttr):
        return function.symbol
    if not isinstance(function, ir.SymbolRefAttr):
        raise ir.Error(f"a call in the embedded module names none of the {len(functions)} functions of function_list")
    return function


def _callbacks(op: ir.Operation, module: ir.Module) -> dict[ir.Operation, Callback]:
    """The calls back into TensorFlow. Their tokens and the operands that give result shapes are not passed on."""
    found = {}
    for call in custom_calls(module, "tf.call_tf_function"):
        indices = call.attributes.get("indices_of_shape_operands")
        shapes = (tensor_of_constant(indices).value or ()) if isinstance(indices, ir.ElementsAttr) else ()
        operands = [operand for place, operand in enumerate(call.operands) if place not in shapes]
        passed, results = (
            [each for each in side if each.type.text not in _TOKENS] for side in (operands, call.results)
        )
        found[call] = Callback(called_function(op, call), passed, results)
    return found


def _strings(op: ir.Operation, name: str) -> list[str]:
    array = op.attributes.get(name)
    items = array.items if isinstance(array, ir.ArrayAttr) else ()
    return [item.value for item in items if isinstance(item, ir.StringAttr)]


def _without_tokens(types: Sequence[ir.Type]) -> list[int]:
    return [position for position, type in enumerate(types) if type.text not in _TOKENS]


def bind(op: ir.Operation, module: ir.Module, name: str = "main") -> Embedded:
    """The function takes a platform index if there are several platforms, then dimensions, then the op's operands.

    Tokens may stand anywhere among its arguments and results, and the op has nothing for them.
    """
    function = module.lookup(name)
    if function is None or function.name != ir.FUNCTION or not ir.has_body(function):
        raise ir.Error(f"the embedded module has no function '{name}'")
    signature = ir.function_type(function)
    platform_indices = 1 if len(_strings(op, "platforms")) > 1 else 0
    dimensions = [_dimension(op, spec) for spec in _strings(op, "dim_args_spec")]
    places, results = _without_tokens(signature.inputs)[platform_indices:], _without_tokens(signature.results)
    taken = places[len(dimensions) :]
    if len(places) != len(dimensions) + len(op.operands):
        raise ir.Error(f"the embedded module takes {len(taken)} arguments, but the op has {len(op.operands)} operands")
    if len(results) != len(op.results):
        raise ir.Error(f"the embedded module gives {len(results)} results, but the op has {len(op.results)}")
    operands = dict(zip(taken, op.operands, strict=True))
    arguments = [operands.get(position) for position in range(len(signature.inputs))]
    sizes = dict(zip(places, dimensions, strict=False))
    cpu = next((place for place, platform in enumerate(_strings(op, "platforms")) if platform == "CPU"), 0)
    return Embedded(module, function, arguments, results, sizes, _callbacks(op, module), cpu)


def _dimension(op: ir.Operation, spec: str) -> tuple[ir.Value, int]:
    """`1.0` is the size of the second operand's first axis."""
    match = _DIMENSION.fullmatch(spec)
    if match is None or int(match[1]) >= len(op.operands):
        raise ir.Error(f"'{spec}' in dim_args_spec is not the number of an operand and of its axis")
    return op.operands[int(match[1])], int(match[2])

"""The checks of a SavedModel's ops, and of the attributes that mark its module, its functions and their arguments."""

from irtool import ir
from irtool.opdefs.conversion import plain_value
from irtool.opdefs.parts import verifier
from irtool.opdefs.registry import dialect_of
from irtool.verifier.checks import InvalidOpError, expect, find_function, invalid, signature_of, symbols_around
from irtool.verifier.dialect_attributes import attribute_verifier, port_attributes
from irtool.verifier.types import shapes_agree

_BOUND_INPUT = "tf_saved_model.bound_input"
_EXPORTED_NAMES = "tf_saved_model.exported_names"
_INDEX_PATH = "tf_saved_model.index_path"
_INITIALIZER_TYPE = "tf_saved_model.initializer_type"
_SEMANTICS = "tf_saved_model.semantics"
_UNDER_CONSTRUCTION = "tf_saved_model.under_construction"
_GLOBAL_TENSOR = "tf_saved_model.global_tensor"
_INITIALIZER = "tf_saved_model.session_initializer"


def _require(op: ir.Operation, condition: object, message: str) -> None:
    """These messages do not start with the op's name."""
    if not condition:
        raise InvalidOpError(op, message)


def _exported_names(op: ir.Operation) -> tuple[ir.Attribute, ...]:
    names = op.attributes.get(_EXPORTED_NAMES)
    return names.items if isinstance(names, ir.ArrayAttr) else ()


def _held_type(global_tensor: ir.Operation) -> ir.Type | None:
    type = global_tensor.attributes.get("type")
    return type.value if isinstance(type, ir.TypeAttr) else None


@verifier(_GLOBAL_TENSOR)
def _global_tensor(op: ir.Operation) -> None:
    held, value = _held_type(op), op.attributes.get("value")
    if isinstance(value, ir.ElementsAttr):
        given = value.type
        agree = (
            isinstance(held, ir.TensorType)
            and isinstance(given, ir.TensorType)
            and shapes_agree(held.shape, given.shape)
        )
        _require(op, agree, "'type' and 'value' attributes should have compatible tensor types")
    if "is_mutable" not in op.attributes:
        is_static = isinstance(held, ir.TensorType) and held.is_static
        _require(op, is_static, f"'type' attribute for immutable '{_GLOBAL_TENSOR}' should have a static shape")


@verifier(_INITIALIZER)
def _session_initializer(op: ir.Operation) -> None:
    kinds = set()
    for reference in ir.symbol_references(op.attributes["initializers"]):
        function = find_function(op, reference)
        if function is None:
            raise invalid(op, "the initializer function does not exist")
        expect(op, not signature_of(function).results, "the initializer function should have no output")
        names = _exported_names(function)
        expect(op, names, "the initializer function should be exported")
        expect(op, len(names) == 1, "the initializer function should have only one exported names")
        if isinstance(kind := function.attributes.get(_INITIALIZER_TYPE), ir.StringAttr):
            problem = f'should not have duplicate values. Found duplicate: "{kind.value}"'
            _require(function, kind not in kinds, f"Attribute {_INITIALIZER_TYPE} {problem}")
            kinds.add(kind)


@attribute_verifier("tf_saved_model.argument")
def _argument_attribute(function: ir.Operation, position: int, name: str, attribute: ir.Attribute) -> None:
    if name == _BOUND_INPUT:
        _check_bound_input(function, signature_of(function).inputs[position], attribute)
    else:
        _require(function, name == _INDEX_PATH, f"unknown tf_saved_model dialect arg attribute '{name}'")
        _check_index_path(function, attribute)


@attribute_verifier("tf_saved_model.result")
def _result_attribute(function: ir.Operation, position: int, name: str, attribute: ir.Attribute) -> None:
    _require(function, name == _INDEX_PATH, f"unknown tf_saved_model dialect result attribute '{name}'")
    _check_index_path(function, attribute)


def _check_index_path(function: ir.Operation, path: ir.Attribute) -> None:
    if not isinstance(path, ir.ArrayAttr):
        raise InvalidOpError(function, f"'{_INDEX_PATH}' attribute should be an ArrayAttr")
    for step in path.items:
        is_valid = isinstance(step, ir.StringAttr) or (isinstance(step, ir.IntegerAttr) and step.type is ir.I64)
        _require(function, is_valid, f"'{_INDEX_PATH}' elements should be strings or 64-bit integers")


def _check_bound_input(function: ir.Operation, type: ir.Type, reference: ir.Attribute) -> None:
    if not isinstance(reference, ir.SymbolRefAttr) or reference.nested:
        raise InvalidOpError(function, f"'{_BOUND_INPUT}' attribute should be a FlatSymbolRefAttr")
    symbol = symbols_around(function).get(reference.name)
    if symbol is None:
        found = f"got invalid symbol '{reference.name}'"
        raise InvalidOpError(function, f"'{_BOUND_INPUT}' attribute must reference a valid symbol, {found}")
    if symbol.name == "tf_saved_model.asset":
        wanted = ir.TensorType((), ir.STRING)
    elif symbol.name == _GLOBAL_TENSOR and isinstance(held := _held_type(symbol), ir.TensorType):
        wanted = ir.TensorType((), ir.HandleType("resource", (held,)))
    else:
        raise InvalidOpError(symbol, "unknown symbol operation")
    _require(function, type is wanted, f"bound input with type '{type}' expected to have type '{wanted}'")


@attribute_verifier("tf_saved_model.*")
def _op_attribute(op: ir.Operation, name: str) -> None:
    if name == _EXPORTED_NAMES:
        _check_exported(op)
    elif name == _SEMANTICS:
        _require(op, op.name == "builtin.module", f"'{_SEMANTICS}' must be on a module op")
        _check_module(op)
    elif name == _INITIALIZER_TYPE:
        _require(op, op.name == "func.func", f"Attribute {name} should be on a func::FuncOp.")
        _require(op, isinstance(op.attributes[name], ir.StringAttr), f"Attribute {name} should be a StringAttr.")
        kind = plain_value(op.attributes[name])
        _require(
            op, kind in ("restore_op", "init_op"), f"{name} should be one of 'restore_op' or 'init_op'. Got: {kind}"
        )
    else:
        _require(op, name == _UNDER_CONSTRUCTION, f"unknown tf_saved_model dialect attribute '{name}'")


def _check_exported(op: ir.Operation) -> None:
    names, parent = op.attributes[_EXPORTED_NAMES], op.parent
    subject = f"'{_EXPORTED_NAMES}' must be"
    _require(op, op.name in ("func.func", _GLOBAL_TENSOR), f"{subject} on a 'func' or '{_GLOBAL_TENSOR}' op")
    are_strings = isinstance(names, ir.ArrayAttr) and all(isinstance(name, ir.StringAttr) for name in names.items)
    _require(op, are_strings, f"{subject} an array of strings")
    if parent is None or _SEMANTICS not in parent.attributes:
        raise InvalidOpError(op, f"{subject} on an op whose immediate parent has attribute '{_SEMANTICS}'")
    if op.name == "func.func":
        _check_exported_function(op, is_unfinished=_UNDER_CONSTRUCTION in parent.attributes)


def _check_exported_function(function: ir.Operation, *, is_unfinished: bool) -> None:
    bound = []
    for attributes in port_attributes(function, "argument"):
        if _BOUND_INPUT in attributes:
            bound.append(attributes[_BOUND_INPUT])
        elif _INDEX_PATH in attributes:
            order = f"all '{_INDEX_PATH}' arg attributes should precede all '{_BOUND_INPUT}' arg attributes"
            _require(function, not bound, order)
        elif "tf.resource_name" in attributes:
            problem = "'tf.resource_name' attribute is not allowed unless it is being under construction"
            _require(function, is_unfinished, problem)
        else:
            wanted = f"'{_INDEX_PATH}', '{_BOUND_INPUT}' or 'tf.resource_name' attributes"
            raise InvalidOpError(function, f"all arguments should have {wanted}")
    _require(function, is_unfinished or len({*bound}) == len(bound), f"duplicate '{_BOUND_INPUT}' binding")
    for attributes in port_attributes(function, "result"):
        _require(function, _INDEX_PATH in attributes, f"all results should have '{_INDEX_PATH}' attributes")


def _check_module(module: ir.Operation) -> None:
    exporters: dict[ir.Attribute, ir.Operation] = {}
    for op in module.body:
        if _EXPORTED_NAMES in op.attributes:
            _check_exported(op)
        for name in _exported_names(op):
            if name in exporters:
                note = (exporters[name], "previously seen here")
                raise InvalidOpError(op, f"duplicate exported name '{plain_value(name)}'", note)
            exporters[name] = op
    functions = [op for op in module.body if op.name == "func.func"]
    for function in functions:
        _check_visibility(function)
    initializers = [op for op in module.body if op.name == _INITIALIZER]
    if len(initializers) > 1:
        raise InvalidOpError(initializers[1], "there must be no more than one session_initializer op")
    _check_uses(module, {ir.symbol_name(each): each for each in functions if _exported_names(each)})


def _check_visibility(function: ir.Operation) -> None:
    name = ir.symbol_name(function)
    if _exported_names(function):
        _require(function, ir.is_public(function), f"exported function @{name} should be public")
        return
    _require(function, not ir.is_public(function), f"non-exported function @{name} should be private")
    for attributes in (*port_attributes(function, "argument"), *port_attributes(function, "result")):
        if _INDEX_PATH in attributes or _BOUND_INPUT in attributes:
            raise InvalidOpError(function, "can only apply 'tf_saved_model' argument attributes to exported functions")


def _check_uses(module: ir.Operation, exported: dict[str | None, ir.Operation]) -> None:
    """Only the session's initializer may name an exported function. An unknown op with a region may hide a use."""
    harmless = {ir.NO_ATTRIBUTES}
    for op in module.walk():
        if len(op.regions) == 1 and dialect_of(op.name) is None:
            raise InvalidOpError(module, f"modules with '{_SEMANTICS}' must have analyzable symbol uses")
        if op.attributes not in harmless and op.name != _INITIALIZER:
            for reference in ir.symbol_references(op.attributes):
                if function := exported.get(reference.name):
                    note = (function, "references this exported function")
                    raise InvalidOpError(op, "exported function cannot be internally referenced", note)
            harmless.add(op.attributes)

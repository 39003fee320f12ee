"""Moving the functions of each `XlaCallModule`'s payload into the module around it, as TensorFlow's pass does."""

import re
from itertools import count

from irtool import ir
from irtool.dialects.tf import xla_call
from irtool.syntax.locations import LOCATION_PIECE

_SYMBOL = re.compile(r"@[\w$.]+")
_MOVED = {"_from_xla_call_module": ir.UNIT, "sym_visibility": ir.StringAttr("private")}


def deserialize_all(module: ir.Module) -> bool:
    calls = [op for op in module.walk() if op.name == xla_call.OP]
    symbols = ir.symbol_table(module.operation)
    for op in calls:
        try:
            _deserialize(module, op, symbols)
        except ir.Error as error:
            reason = error.diagnostics[0].message
            module.report(
                "error", op, f"'{op.name}' op failed to deserialize StableHLO module from XlaCallModule: {reason}"
            )
            break
    return bool(calls)


def _deserialize(module: ir.Module, op: ir.Operation, symbols: dict[str, ir.Operation]) -> None:
    embedded = xla_call.bind(op, xla_call.read_payload(op))
    version = xla_call.payload_version(op)
    if version is None:
        raise ir.Error("its module is not a portable artifact of StableHLO")
    payload = embedded.module
    _free_of_clashes(payload, symbols)
    _adopt_locations(module, payload, op.position)
    for call, callback in embedded.callbacks.items():
        config = call.attributes[xla_call.CALLBACK_CONFIG]
        assert isinstance(config, ir.DictAttr)
        named = config.updated({"called_index": None, "called_func": callback.function})
        call.set_attribute(xla_call.CALLBACK_CONFIG, named)
    for function in payload.functions:
        function.attributes = function.attributes.updated(_MOVED)
        symbols[ir.symbol_name(function) or ""] = function
        module.operation.body.append(function)
    op.attributes = op.attributes.updated(
        {
            xla_call.ENTRY_FUNCTION: ir.SymbolRefAttr(ir.symbol_name(embedded.function) or ""),
            "_stablehlo_module_attrs": payload.operation.attributes,
            "_stablehlo_version": ir.StringAttr(version),
            "function_list": None,
            "module": ir.StringAttr(""),
        }
    )


def _free_of_clashes(payload: ir.Module, taken: dict[str, ir.Operation]) -> None:
    """Rename the functions whose names are taken, and write Shardy's meshes out where they are used."""
    own = ir.symbol_table(payload.operation)
    names: dict[str, str] = {}
    meshes: dict[str, str] = {}
    for name, symbol in list(own.items()):
        mesh = symbol.attributes.get("mesh")
        if symbol.name == "sdy.mesh" and isinstance(mesh, ir.OpaqueAttr):
            meshes[f"@{name}"] = mesh.text.removeprefix("#sdy.")
        elif name in taken:
            candidates = (f"{name}_{number}" for number in count())
            names[name] = next(each for each in candidates if each not in taken and each not in own)
            own[names[name]] = symbol
            symbol.set_attribute("sym_name", ir.StringAttr(names[name]))

    def changed(attribute: ir.Attribute) -> ir.Attribute:
        match attribute:
            case ir.SymbolRefAttr():
                return ir.SymbolRefAttr(names.get(attribute.name, attribute.name), attribute.nested)
            case ir.OpaqueAttr():
                return ir.OpaqueAttr(_SYMBOL.sub(lambda symbol: meshes.get(symbol[0], symbol[0]), attribute.text))
            case ir.ArrayAttr():
                return ir.ArrayAttr(tuple(map(changed, attribute.items)))
            case ir.DictAttr():
                return changed_entries(attribute)
        return attribute

    def changed_entries(dictionary: ir.DictAttr) -> ir.DictAttr:
        return ir.DictAttr.of({name: changed(value) for name, value in dictionary.entries})

    for op in payload.walk():
        op.attributes = changed_entries(op.attributes)


def _adopt_locations(module: ir.Module, payload: ir.Module, position: int) -> None:
    """The payload's aliases get names that `module` lacks, and its ops the place of the op that held them."""
    ours, theirs = module.aliases.locations, payload.aliases.locations
    unused = (name for number in count(len(ours)) if (name := f"#loc{number}") not in ours)
    names = {alias: next(unused) for alias in theirs}

    def adopted(location: str | None) -> str | None:
        return location and re.sub(LOCATION_PIECE, lambda piece: names.get(piece[0], piece[0]), location)

    ours.update({names[alias]: adopted(text) or "unknown" for alias, text in theirs.items()})
    for op in payload.walk():
        op.position, op.location = position, adopted(op.location)
        for block in (block for region in op.regions for block in region.blocks):
            block.argument_locations = [(position, adopted(text)) for _, text in block.argument_locations]

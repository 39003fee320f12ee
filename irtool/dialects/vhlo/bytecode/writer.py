"""Writing a module as a StableHLO portable artifact."""

from irtool import ir
from irtool.dialects.vhlo.bytecode import versions
from irtool.dialects.vhlo.bytecode.encoders import Encoders
from irtool.dialects.vhlo.bytecode.to_vhlo import base_name, versioned
from irtool.dialects.vhlo.bytecode.versions import Inexpressible, Version
from irtool.formats.bytecode.encoders import (
    encode_attribute,
    encode_location,
    encode_location_without_ranges,
    encode_type,
)
from irtool.formats.bytecode.writer import Style, cannot_write, write

# The ops of these dialects have no versions, and are stored as they are.
_LEFT_BY_JAX = ("builtin.", "chlo.", "sdy.")
_UNVERSIONED = (*_LEFT_BY_JAX, "arith.", "mpmd.", "shape.", "tensor.")
_FIRST_STABLE: Version = (1, 0)


def is_portable(module: ir.Module) -> bool:
    """Whether the module is StableHLO, and has no ops but those that JAX leaves in its artifacts."""
    is_stablehlo = version_of(module) or any(op.name.startswith("stablehlo.") for op in module.walk())
    return bool(is_stablehlo) and all(base_name(op) or op.name.startswith(_LEFT_BY_JAX) for op in module.walk())


def version_of(module: ir.Module) -> str | None:
    """The version of the portable artifact that the module was read from."""
    return versions.of_producer(module.producer)


def portable_artifact(module: ir.Module, target_version: str | None = None) -> list[bytes | memoryview]:
    """The file for a verified module, in pieces. Raises `CannotWrite`.

    By default the version is the one that the module was read from. For a module from another kind of file, it is the
    oldest from 1.0.0 on that can express it.
    """
    for op in module.walk():
        if not base_name(op) and not op.name.startswith(_UNVERSIONED):
            raise cannot_write(module, op, f"a StableHLO portable artifact cannot hold '{op.name}'")
    asked = target_version or version_of(module)
    target = versions.parse(asked) if asked else _FIRST_STABLE
    if target and target > versions.NEWEST and not target_version:
        asked, target = versions.spell(versions.NEWEST), versions.NEWEST
    if target is None or not versions.is_known(target):
        known = f"{versions.spell(versions.OLDEST)} to {versions.spell(versions.NEWEST)}"
        raise cannot_write(module, module.operation, f"irtool writes the StableHLO versions {known}, and not '{asked}'")
    while True:
        writer = _Writer(module, target)
        try:
            return writer.write(asked or versions.spell(target))
        except Inexpressible as error:
            if error.needed is None:
                raise cannot_write(module, writer.op, f"{error.what} is in no version of StableHLO") from None
            if asked:
                needed = versions.spell(error.needed)
                complaint = f"StableHLO {asked} cannot express {error.what}; give a target version of {needed} or later"
                raise cannot_write(module, writer.op, complaint) from None
            target = error.needed


class _Writer:
    """Converts a copy of the module. `op` is the op that a fault is about."""

    def __init__(self, module: ir.Module, target: Version) -> None:
        self._module = module
        self._target = target
        self._versioned_values: set[ir.Value] = set()
        self.op = module.operation

    def write(self, version: str) -> list[bytes | memoryview]:
        top = self._module.operation.clone()
        ops = list(top.walk())
        for op in ops:
            self._convert(op)
        for op in ops:
            self._cast_operands(op)
        self.op = top
        encoders = Encoders(self._target, self._module.resources.get("dialect_resources", {}).get("builtin", {}))
        style = Style(
            versions.PRODUCER + version,
            lambda op: encoders.op_attributes if _is_versioned(op) else encode_attribute,
            lambda value: encoders.type if value in self._versioned_values else encode_type,
            encode_location if self._target >= versions.LOCATION_RANGES else encode_location_without_ranges,
        )
        return write(self._module, style, top)

    def _convert(self, op: ir.Operation) -> None:
        if base := base_name(op):
            self.op = op
            op.name, op.attributes = versioned(op, base, self._target)
            op.properties = None
            self._versioned_values.update(op.results)
            self._versioned_values.update(*[block.arguments for region in op.regions for block in region.blocks])

    def _cast_operands(self, op: ir.Operation) -> None:
        """A versioned op takes VHLO's types, and any other op builtin ones."""
        is_versioned, operands = _is_versioned(op), list(op.operands)
        for position, operand in enumerate(operands):
            if (operand in self._versioned_values) != is_versioned:
                cast = ir.Operation("builtin.unrealized_conversion_cast", [operand], [operand.type])
                cast.location = "unknown"
                cast.insert_before(op)
                operands[position] = cast.results[0]
                self._versioned_values.update(cast.results if is_versioned else ())
        if operands != op.operands:
            op.set_operands(operands)


def _is_versioned(op: ir.Operation) -> bool:
    return op.name.startswith("vhlo.")

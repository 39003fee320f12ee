"""MLIR's bytecode to IR. A dialect with an encoding of its own has a `bytecode` module in its folder."""

from irtool import ir
from irtool.formats.bytecode.container import Container
from irtool.formats.bytecode.entries import Tables
from irtool.formats.bytecode.locations import Locations
from irtool.formats.bytecode.operations import OperationReader
from irtool.formats.bytecode.resources import Resources

__all__ = ["read"]


def read(data: bytes | memoryview, name: str) -> ir.Module:
    """Raises `ir.Error`. Large constants refer to `data`, which must not change afterwards."""
    source = ir.Source(name, "")
    try:
        container = Container(memoryview(data).toreadonly())
        resources = Resources(container)
        tables = Tables(container, resources.keys)
        locations = Locations(tables, source)
        module = ir.Module(OperationReader(tables, locations).read(), source)
        for encoding in tables.encodings:
            if encoding and encoding.finish:
                encoding.finish(module)
    except ValueError as error:
        raise ir.Error([ir.diagnose(source, -1, "error", str(error))]) from None
    module.producer = container.producer
    module.aliases.deferred_locations.append(locations.definitions)
    module.resources.update(resources.sections)
    return module

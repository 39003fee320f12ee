"""Users' code can put any Python object in the graph, which the verifier and the printer do not expect."""

from typing import Any, Final

from irtool import ir

_DICTIONARY: Final = ir.DictAttr
_TYPE: Final = ir.Type


def check_edits(module: ir.Module) -> None:
    """Raises `ir.Error`. A dictionary checks its own entries when it is made."""
    for op in module.operation.walk():
        if complaint := _foreign_part(op):
            raise ir.Error([ir.diagnose(module.source, op.position, "error", f"'{op.name}' op {complaint}")])


def _foreign_part(op: ir.Operation) -> str | None:
    attributes: Any = op.attributes
    if not isinstance(attributes, _DICTIONARY):
        return "needs its attributes as an ir.DictAttr: use ir.DictAttr.of(mapping)"
    for result in op.results:
        type: Any = result.type
        if not isinstance(type, _TYPE):
            return f"has {type!r:.60} as a result type, which is not an ir.Type"
    return None

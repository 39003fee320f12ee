"""Types that values have only while the analysis runs."""

from collections.abc import Iterable, Mapping

from irtool import ir
from irtool.opdefs.conversion import tensor_of, type_of
from irtool.shapes import Tensor


class TypeOverlay:
    """A round leaves what it found in the types, for the next to start from. `remove` gives the module its own back."""

    def __init__(self) -> None:
        self.opened: dict[ir.Value, ir.Type] = {}
        """The values whose declared shape is ignored, with the types that they were declared with."""
        self._sharpened: dict[ir.Value, ir.Type] = {}

    def stated(self, value: ir.Value) -> Tensor:
        """What the file says of `value`, as far as that is believed."""
        return tensor_of(self._sharpened.get(value, value.type))

    def sharpen(self, facts: Mapping[ir.Value, Tensor]) -> bool:
        """Says whether any type changed."""
        changes = changed_types(facts)
        for value, type in changes.items():
            self._sharpened.setdefault(value, value.type)
            value.type = type
        return bool(changes)

    def open(self, values: Iterable[ir.Value]) -> None:
        """Ignore the shapes in these values' types, and drop all that was found while they were believed."""
        self._restore(self._sharpened)
        for value in values:
            self.opened.setdefault(value, value.type)
            value.type = _without_shapes(value.type)

    def remove(self) -> None:
        self._restore(self._sharpened)
        self._restore(self.opened)

    def _restore(self, originals: dict[ir.Value, ir.Type]) -> None:
        for value, type in originals.items():
            value.type = type
        originals.clear()


def changed_types(facts: Mapping[ir.Value, Tensor]) -> dict[ir.Value, ir.Type]:
    """The type that each fact spells, where it is not the one that its value has."""
    spelled: dict[tuple[Tensor, ir.Type], ir.Type] = {}
    changes = {}
    for value, fact in facts.items():
        type = spelled.get((fact, value.type))
        if type is None:
            type = spelled[fact, value.type] = type_of(fact, value.type)
        if type is not value.type:
            changes[value] = type
    return changes


def _without_shapes(type: ir.Type) -> ir.Type:
    if not isinstance(type, ir.TensorType):
        return type
    if not isinstance(type.element, ir.HandleType):
        return ir.TensorType(None, type.element)
    subtypes = tuple([subtype.with_shape(None) for subtype in type.element.subtypes])
    shape = type.shape if type.element.kind == "resource" else None
    return ir.TensorType(shape, ir.HandleType(type.element.kind, subtypes))

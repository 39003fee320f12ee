"""Types. They are interned: compare them with `is`. `str(type)` is today's spelling."""

from typing import Any

from irtool.interning import Interned, computed
from irtool.ir.arguments import instance_of, instances_of, shape_from, spelling_from
from irtool.ir.scalars import Scalar, scalar_named

StaticShape = tuple[int | None, ...] | None
"""None when unranked; a size is None when it is written `?`."""

DIALECT_SPELLING = r"[\w$-]++(?:\.[\w$.-]*+(?:<.*>)?|<.*>)"
"""What follows the `!` of a dialect's type, or the `#` of its attribute."""


class Type(Interned):
    @computed
    def text(self) -> str:
        return self._spell()

    def _spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text


class NamedType(Type):
    """A type that its spelling describes in full: `f32`, `complex<f64>`, `!tf_type.string`, another dialect's."""

    name: str

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        name = instance_of(str, values[0], "the name of a type")
        if not (name == "none" or scalar_named(name)):
            spelling_from(name, "!" + DIALECT_SPELLING, "the name of a type, such as 'f32' or '!tf_type.string'")
        return values

    def _spell(self) -> str:
        return self.name


class TensorType(Type):
    shape: StaticShape
    element: Type
    encoding: str | None = None

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        shape, element, encoding = shape_from(values[0]), values[1], values[2]
        if not can_be_element(instance_of(Type, element, "an element type")):
            raise ValueError(f"invalid tensor element type: '{element}'")
        if encoding is not None:
            spelling_from(encoding, ".+", "the text of an attribute")
            if shape is None:
                raise ValueError("cannot apply encoding to unranked tensor")
        return shape, element, encoding

    @computed
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape

    def with_shape(self, shape: StaticShape) -> "TensorType":
        return TensorType(shape, self.element, self.encoding)

    def with_element(self, element: Type) -> "TensorType":
        return TensorType(self.shape, element, self.encoding)

    def _spell(self) -> str:
        sizes = "*x" if self.shape is None else "".join(["?x" if size is None else f"{size}x" for size in self.shape])
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{sizes}{self.element.text}{encoding}>"


class ShapedType(Type):
    """A `vector` or a `memref`. `name` is its whole spelling."""

    name: str
    shape: StaticShape
    element: Type

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        name = spelling_from(values[0], "(?:vector|memref)<.+>", "a vector or memref type")
        return name, shape_from(values[1]), instance_of(Type, values[2], "an element type")

    def _spell(self) -> str:
        return self.name


class HandleType(Type):
    """The element type `resource` or `variant`, with the types of what it holds."""

    kind: str
    subtypes: tuple[TensorType, ...] = ()

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        if values[0] not in ("resource", "variant"):
            raise ValueError(f"the kind of a handle is 'resource' or 'variant', not {values[0]!r}")
        return values[0], instances_of(TensorType, values[1], "the subtypes")

    def _spell(self) -> str:
        subtypes = f"<{', '.join([subtype.text for subtype in self.subtypes])}>" if self.subtypes else ""
        return f"!tf_type.{self.kind}{subtypes}"


class TupleType(Type):
    items: tuple[Type, ...]

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return (instances_of(Type, values[0], "the items"),)

    def _spell(self) -> str:
        return f"tuple<{', '.join([item.text for item in self.items])}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    @classmethod
    def _checked(cls, *values: Any) -> tuple[Any, ...]:
        return instances_of(Type, values[0], "the inputs"), instances_of(Type, values[1], "the results")

    def _spell(self) -> str:
        results = ", ".join([result.text for result in self.results])
        if len(self.results) != 1 or isinstance(self.results[0], FunctionType):
            results = f"({results})"
        return f"({', '.join([argument.text for argument in self.inputs])}) -> {results}"


def can_be_element(type: Type) -> bool:
    return not isinstance(type, (TensorType, FunctionType, TupleType)) and type.text != "none"


def scalar_of(type: Type) -> Scalar | None:
    """None for a type whose elements are not numbers."""
    return scalar_named(type.name) if isinstance(type, NamedType) else None

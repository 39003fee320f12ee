"""Types. They are interned: compare them with `is`. `str(type)` is today's spelling."""

from functools import cached_property

from irtool.interning import Interned

StaticShape = tuple[int | None, ...] | None
"""None when unranked; a size is None when it is written `?`."""


class Type(Interned):
    @cached_property
    def text(self) -> str:
        return self._spell()

    def _spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text


class NamedType(Type):
    """A type that its spelling describes in full: `f32`, `complex<f64>`, `!tf_type.string`, another dialect's."""

    name: str

    def _spell(self) -> str:
        return self.name


class TensorType(Type):
    shape: StaticShape
    element: Type
    encoding: str | None = None

    @cached_property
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

    def _spell(self) -> str:
        return self.name


class HandleType(Type):
    """The element type `resource` or `variant`, with the types of what it holds."""

    kind: str
    subtypes: tuple[TensorType, ...] = ()

    def _spell(self) -> str:
        subtypes = f"<{', '.join([subtype.text for subtype in self.subtypes])}>" if self.subtypes else ""
        return f"!tf_type.{self.kind}{subtypes}"


class TupleType(Type):
    items: tuple[Type, ...]

    def _spell(self) -> str:
        return f"tuple<{', '.join([item.text for item in self.items])}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def _spell(self) -> str:
        results = ", ".join([result.text for result in self.results])
        if len(self.results) != 1 or isinstance(self.results[0], FunctionType):
            results = f"({results})"
        return f"({', '.join([argument.text for argument in self.inputs])}) -> {results}"


I1 = NamedType("i1")
I32 = NamedType("i32")
I64 = NamedType("i64")
F32 = NamedType("f32")
F64 = NamedType("f64")
INDEX = NamedType("index")
STRING = NamedType("!tf_type.string")
CONTROL = NamedType("!tf_executor.control")
TOKEN = NamedType("!tf_executor.token")

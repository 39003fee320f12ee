"""Types and attributes that are used everywhere. They are final, so that compiled code reaches them directly."""

from typing import Final

from irtool.interning.table import interned
from irtool.ir.attributes import DictAttr, UnitAttr
from irtool.ir.types import NamedType

I1: Final[NamedType] = NamedType("i1")
I32: Final[NamedType] = NamedType("i32")
I64: Final[NamedType] = NamedType("i64")
F32: Final[NamedType] = NamedType("f32")
F64: Final[NamedType] = NamedType("f64")
INDEX: Final[NamedType] = NamedType("index")
# These skip the check, whose patterns would take a part of every start-up to compile.
STRING: Final[NamedType] = interned(NamedType, ("!tf_type.string",))
CONTROL: Final[NamedType] = interned(NamedType, ("!tf_executor.control",))
TOKEN: Final[NamedType] = interned(NamedType, ("!tf_executor.token",))

UNIT: Final[UnitAttr] = UnitAttr()
NO_ATTRIBUTES: Final[DictAttr] = DictAttr()

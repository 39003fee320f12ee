"""Types and attributes that are used everywhere. They are final, so that compiled code reaches them directly."""

from typing import Final

from irtool.interning.table import interned
from irtool.ir.attributes import DictAttr, UnitAttr
from irtool.ir.types import NamedType

I1: Final = NamedType("i1")
I32: Final = NamedType("i32")
I64: Final = NamedType("i64")
F32: Final = NamedType("f32")
F64: Final = NamedType("f64")
INDEX: Final = NamedType("index")
# These skip the check, whose patterns would take a part of every start-up to compile.
STRING: Final = interned(NamedType, ("!tf_type.string",))
CONTROL: Final = interned(NamedType, ("!tf_executor.control",))
TOKEN: Final = interned(NamedType, ("!tf_executor.token",))

UNIT: Final = UnitAttr()
NO_ATTRIBUTES: Final = DictAttr()

"""TensorFlow's ops."""

from irtool import ir
from irtool.dialects.tf.definitions import define
from irtool.opdefs.dialect import Dialect

_NOT_TRUNCATING = ir.DictAttr.of({"Truncate": ir.BoolAttr(False)})


def make_cast(value: ir.Value, type: ir.Type) -> ir.Operation | None:
    if not isinstance(type, ir.TensorType) or not _is_tensorflow_element(type.element.text):
        return None
    return ir.Operation("tf.Cast", [value], [type], _NOT_TRUNCATING)


def make_constant(value: ir.Attribute, type: ir.Type) -> ir.Operation | None:
    if not isinstance(value, ir.ElementsAttr):
        return None
    return ir.Operation("tf.Const", [], [type], ir.DictAttr.of({"value": value}))


def _is_tensorflow_element(element: str) -> bool:
    return element.startswith("!tf_type.") or not element.startswith(("!", "vector", "tuple", "index"))


DIALECT = Dialect("tf", look_up=define, cast=make_cast, constant=make_constant)

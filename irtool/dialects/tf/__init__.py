"""TensorFlow's ops."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from irtool import ir
from irtool.dialects.tf.definitions import define
from irtool.dialects.tf.signatures import SIGNATURES
from irtool.opdefs.dialect import Dialect, Sampler, Synonym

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


def _outline_regions(module: ir.Module) -> None:
    # Few runs need this module, or the rewriter.
    import_module(f"{__name__}.to_functions").convert_to_functions(module)


def _synonym_of(op: ir.Operation) -> Synonym | None:
    from irtool.dialects.tf.synonyms import synonym_of

    return synonym_of(op)


def _sampler_of(op: ir.Operation, constants: Sequence[Any]) -> Sampler | None:
    from irtool.dialects.tf.samples import sampler_of

    return sampler_of(op, constants)


DIALECT = Dialect(
    "tf",
    look_up=define,
    other_names=SIGNATURES.ops,
    outline_regions=_outline_regions,
    synonym=_synonym_of,
    sampler=_sampler_of,
    cast=make_cast,
    constant=make_constant,
)

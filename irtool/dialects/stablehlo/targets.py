"""The targets of `custom_call` that irtool knows, which are those that JAX emits."""

import re
from collections.abc import Mapping
from typing import Any

from irtool import ir
from irtool.opdefs.conversion import plain_attributes
from irtool.opdefs.parts import rule

_TARGETS_BY_KIND = {
    "identity": """
        LayoutConstraint Sharding annotate_device_placement stablehlo.shape_refinement_operand_wrapper
        xla.sdy.FuncResultSharding
    """,
    "elementwise": "mhlo.acos mhlo.acosh mhlo.asin mhlo.asinh mhlo.atanh mhlo.cosh mhlo.erf mhlo.sinh mhlo.tan",
    "declared": """
        AllocateBuffer LuDecomposition ProductOfElementaryHouseholderReflectors Qr cu_lu_pivots_to_permutation
        cu_threefry2x32_ffi
    """,
    "square matrices": "Eigh",
    "assertion": "shape_assertion",
    "top k": "mhlo.topk",
    "dynamic top k": "stablehlo.dynamic_top_k",
    "approximate top k": "ApproxTopK stablehlo.dynamic_approx_top_k",
    "windows": "stablehlo.dynamic_reduce_window",
    "random bits": "stablehlo.dynamic_rng_bit_generator",
}
_KINDS = {target: kind for kind, targets in _TARGETS_BY_KIND.items() for target in targets.split()}

_LINEAR_ALGEBRA = re.compile(r"(?:lapack_[sdcz]|cusolver_|hipsolver_)([a-z]+)_ffi")
_OF_SQUARE_MATRICES = frozenset({"gees", "geev", "gehrd", "heevd", "hetrd", "potrf", "syevd", "sytrd"})


def kind_of(target: str) -> str | None:
    if routine := _LINEAR_ALGEBRA.fullmatch(target):
        return "square matrices" if routine[1] in _OF_SQUARE_MATRICES else "declared"
    return _KINDS.get(target)


def unknown_custom_call(op: ir.Operation) -> str | None:
    """A user's rule for `custom_call` is taken to know every target."""
    target = op.attributes.get("call_target_name")
    if not op.name.endswith(".custom_call") or not isinstance(target, ir.StringAttr) or op.name in rule.users:
        return None
    return None if kind_of(target.value) else f"{op.name} @{target.value}"


def dictionary_named(attributes: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    dictionary = attributes.get(name)
    return plain_attributes(dictionary) if isinstance(dictionary, ir.DictAttr) else {}

"""What a SavedModel holds beside its functions."""

from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.dialect import Dialect

DIALECT = Dialect(
    "tf_saved_model",
    [
        OpDef("tf_saved_model.asset", traits=[Trait.SYMBOL], effects=Effects.NONE),
        *alike("global_tensor session_initializer", "tf_saved_model", effects=Effects.NONE),
    ],
)

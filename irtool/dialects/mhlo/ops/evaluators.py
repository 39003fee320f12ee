"""The values of `mhlo`'s ops."""

from irtool.dialects.mhlo.sharing import share
from irtool.opdefs.parts import partial_values

share(partial_values)

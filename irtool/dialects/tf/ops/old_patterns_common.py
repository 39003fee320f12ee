"""Moved to `replacing`."""

from irtool.dialects.tf.ops.replacing import *  # noqa: F403
from irtool.dialects.tf.ops.verifying import attribute
from irtool.verifier.types import rank, shape

setting, shape_of, rank_of = attribute, shape, rank

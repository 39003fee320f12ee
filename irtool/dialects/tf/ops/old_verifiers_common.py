"""Moved to `verifying`."""

from irtool.dialects.tf.ops.verifying import *  # noqa: F403

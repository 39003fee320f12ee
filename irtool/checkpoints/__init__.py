"""TensorFlow's checkpoints ("tensor bundles"): `PREFIX.index`, and the data files `PREFIX.data-00000-of-0000N`."""

from irtool.checkpoints.errors import CheckpointError, CheckpointUnavailable
from irtool.checkpoints.files import open_inside
from irtool.checkpoints.index import Entry
from irtool.checkpoints.reader import Checkpoint
from irtool.checkpoints.slices import parse_slice_spec
from irtool.checkpoints.writer import write_checkpoint

__all__ = [
    "Checkpoint",
    "CheckpointError",
    "CheckpointUnavailable",
    "Entry",
    "open_inside",
    "parse_slice_spec",
    "write_checkpoint",
]

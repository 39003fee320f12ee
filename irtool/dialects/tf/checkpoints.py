"""The ops that write and read checkpoints."""

RESTORING = frozenset({"tf.Restore", "tf.RestoreSlice", "tf.RestoreV2"})
CHECKPOINT_OPS = RESTORING | {"tf.MergeV2Checkpoints", "tf.Save", "tf.SaveSlices", "tf.SaveV2"}

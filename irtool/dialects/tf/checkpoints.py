"""The ops that write checkpoints. Those that read one have the trait `RESTORES`."""

SAVING = frozenset({"tf.MergeV2Checkpoints", "tf.Save", "tf.SaveSlices", "tf.SaveV2"})

"""Goes once the GraphDef importer takes this name from `irtool.dialects.tf.verifiers.control_flow`."""

MIXED_DTYPES = "_mixed_dtypes"

"""The rewrites of `irtool specialize` that know TensorFlow's ops. They aim at few ops, and not at TensorFlow's text."""

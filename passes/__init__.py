"""The solver and the passes. Installed as `irtool.passes`."""

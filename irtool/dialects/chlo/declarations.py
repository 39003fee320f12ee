"""What `chlo` declares of each op."""

from irtool.dialects.stablehlo.declarations import declare

__all__ = ["declare"]

"""The patterns of the `-stablehlo-*` passes. As upstream, `-canonicalize` applies none of them."""

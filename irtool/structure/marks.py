"""Attributes that the GraphDef reader leaves in the IR, for the analyses and the writers."""

FETCH_ANY = "irtool.fetch_any"
"""On a function whose every node can be fetched alone: a GraphDef with no signature."""

OUTPUT_NAMES = "irtool.output_names"
"""How the graph refers to the results of `@main`, or to those of an unknown op."""

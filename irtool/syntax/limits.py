"""What a reader refuses, so that no file takes time or memory out of proportion to its length."""

MAX_REGION_DEPTH = 1000
MAX_NESTING = 100
"""How deep types and attributes may nest."""
MAX_EXPANSION = 1 << 20
"""Aliases of aliases can double at each step. No value may expand to more than the file's length plus this."""
MAX_TOTAL_EXPANSION = 1 << 26
EXPANSION_PER_CHARACTER = 32
"""All uses of aliases together may expand to the first, plus the second for each character of the file."""
MAX_IMPLIED_RESULTS = 1 << 16
"""A count in the text costs nothing to write, but each result that it asks for takes memory."""

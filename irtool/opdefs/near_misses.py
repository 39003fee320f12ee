"""Suggestions for a misspelt op."""

from irtool.opdefs.registry import dialect_of

# Looking for a near miss takes milliseconds, and a file can have any number of kinds of op.
MOST_SUGGESTIONS = 50


def near_miss(op: str) -> str:
    """The end of a message about an op, if a known one has nearly its name."""
    from difflib import get_close_matches

    dialects = filter(None, [dialect_of(op), dialect_of("tf.")])  # The prefix may be what is misspelt.
    known = {name.lower(): name for each in dialects for name in (*each.ops, *each.other_names()) if name != op}
    return "".join(f"; did you mean '{known[match]}'?" for match in get_close_matches(op.lower(), known, 1, 0.88))

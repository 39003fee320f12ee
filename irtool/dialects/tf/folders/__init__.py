"""The ops that fold to a constant, or to a value that exists already."""

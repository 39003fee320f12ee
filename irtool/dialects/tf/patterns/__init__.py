"""What `-canonicalize` and `-tf-optimize` rewrite, by family."""

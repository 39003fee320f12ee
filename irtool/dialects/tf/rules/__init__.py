"""Shape rules, by family. Each says all that is certain about its results, and nothing more."""

"""Evaluators: the values of small results, for the ops that shape computations pass through."""

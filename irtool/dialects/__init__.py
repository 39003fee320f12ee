"""What ops mean: signatures, verifiers, shape rules and evaluators."""

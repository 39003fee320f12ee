"""What serves the ops of `arith`: a module for each family."""

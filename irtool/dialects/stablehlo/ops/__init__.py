"""What serves the ops of `stablehlo`: a module for each family."""

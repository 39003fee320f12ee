"""What serves the ops of `mhlo`: a module for each family."""

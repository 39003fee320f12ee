"""What serves the ops of `builtin`: a module for each family."""

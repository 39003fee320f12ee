"""What serves the ops of `chlo`: a module for each family."""

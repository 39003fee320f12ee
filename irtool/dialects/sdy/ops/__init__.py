"""What serves the ops of `sdy`: a module for each family."""

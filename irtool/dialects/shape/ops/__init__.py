"""What serves the ops of `shape`: a module for each family."""

"""What serves the ops of `cf`: a module for each family."""

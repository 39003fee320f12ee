"""What serves the ops of `tf`: a module for each family."""

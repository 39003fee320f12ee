"""What serves the ops of `tensor`: a module for each family."""

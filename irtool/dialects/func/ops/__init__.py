"""What serves the ops of `func`: a module for each family."""

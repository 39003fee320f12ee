"""What serves the ops of `scf`: a module for each family."""

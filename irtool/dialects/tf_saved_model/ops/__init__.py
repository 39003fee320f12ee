"""What serves the ops of `tf_saved_model`: a module for each family."""

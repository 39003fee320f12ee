"""What serves the ops of `tf_executor`: a module for each family."""

"""What serves the ops of `tf_device`: a module for each family."""

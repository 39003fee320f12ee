"""What serves the ops of `check`."""

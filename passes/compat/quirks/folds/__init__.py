"""What TensorFlow's pass knows of values: which ops it folds, and which elements of a shape it traces."""

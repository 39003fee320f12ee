"""The rules that `-tf-shape-inference` uses instead, for the ops where TensorFlow is vaguer or stricter."""

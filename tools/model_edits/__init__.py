"""Single edits to real models, judged by TensorFlow and by `irtool check`."""

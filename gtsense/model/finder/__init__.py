"""Find relations in plain text. Nothing here imports TensorFlow."""
